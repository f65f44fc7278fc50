#include "measure/tree.h"

#include "measure/hot_probes.h"
#include "measure/iterations.h"
#include "measure/nodes.h"
#include "measure/regions.h"
#include "measure/selection.h"
#include "measure/throttle.h"
#include "measure/warn.h"

enum {
    MOST_SKIPPED = 1 << 16,
    MOST_CARRIED = 16, /* regions that may outlive the function that began them */
};

/* ---- Entering and leaving, with counters ---- */

ALWAYS_INLINE void enter_timed(struct thread_state *thread, struct node *node)
{
    if (node->counts) {
        counters_enter(thread, node);
        return;
    }
    node_begin(&thread->core, node);
    node_start_clock(node, thread_ticks(thread));
}

void perigee_core_enter(struct thread *core, struct node *node)
{
    struct thread_state *thread = state_of(core);
    if (node->is_untimed) {
        node_begin(core, node);
    } else if (UNLIKELY(core->trace)) {
        bool is_held = trace_hold_for_enter(core, node);
        enter_timed(thread, node);
        trace_note_enter(core, node, is_held);
    } else {
        enter_timed(thread, node);
    }
}

ALWAYS_INLINE uint64_t leave_timed(struct thread_state *thread, struct node *node)
{
    if (node->counts)
        return counters_leave(thread, node);
    uint64_t ticks = node_stop_clock(node, thread_ticks(thread));
    node_end(&thread->core, node);
    return ticks;
}

static uint64_t leave_current(struct thread_state *thread)
{
    struct node *node = thread->core.current;
    /* Its clock is not running if it is untimed, or if a signal handler has jumped out of its enter
     * or its leave. */
    if (UNLIKELY(node->stored.ticks >= 0)) {
        node_end(&thread->core, node);
        return 0;
    }
    if (LIKELY(node->is_plain))
        return leave_timed(thread, node);
    bool is_held = trace_hold_for_leave(&thread->core, node);
    uint64_t ticks = leave_timed(thread, node);
    trace_note_leave(&thread->core, node, ticks, is_held);
    return ticks;
}

/* ---- Begins without a node ---- */

static struct skipped *top_skipped(const struct thread_state *thread)
{
    struct skipped *top =
        thread->skipped_count ? &thread->skipped[thread->skipped_count - 1] : NULL;
    return top && top->under == thread->core.current ? top : NULL;
}

static bool reserve_skipped(struct thread_state *thread)
{
    if (thread->skipped_count < thread->skipped_capacity)
        return true;
    size_t capacity = thread->skipped_capacity ? 16 * thread->skipped_capacity : 16;
    struct setup setup;
    setup_begin(&setup, thread);
    struct skipped *stack =
        capacity <= MOST_SKIPPED ? perigee_core_allocate(capacity * sizeof *stack) : NULL;
    setup_end(&setup);
    if (!stack)
        return false;
    if (thread->skipped_count)
        memcpy(stack, thread->skipped, thread->skipped_count * sizeof *stack);
    thread->skipped = stack;
    thread->skipped_capacity = capacity;
    return true;
}

/* Notes a begin, and enters `other` for it unless that is NULL. */
static void skip(struct thread_state *thread, uint32_t region, struct node *other)
{
    struct skipped *top = top_skipped(thread);
    if (!other && top && top->region == region && !thread->nameless_depth) {
        top->repeats++;
    } else if (thread->nameless_depth || !reserve_skipped(thread)) {
        thread->nameless_depth++;
    } else {
        STORE(thread->core.is_fast, false);
        if (other)
            perigee_core_enter(&thread->core, other);
        thread->skipped[thread->skipped_count++] =
            (struct skipped){thread->core.current, region, other != NULL, 0};
    }
}

static void count_without_time(struct node *node)
{
    STORE(node->stored.calls, node->stored.calls + 1);
}

/* False, once it has noted the begin, if that is to have no node. */
static bool admit(struct thread_state *thread, struct region *region, uint32_t number)
{
    struct node *current = thread->core.current;
    bool is_wanted = !is_paused() && (!region || selection_wants(thread, region));
    if (LIKELY(is_wanted && current->stored.region != REGION_OTHER))
        return true;
    if (is_wanted)
        count_without_time(current);
    /* The end of an excluded region is known by its name, so those inside it can stay fast. */
    if (!region || !region->is_excluded)
        skip(thread, number, NULL);
    return false;
}

static void enter(struct thread_state *thread, uint32_t region, struct node *node)
{
    if (LIKELY(node && !node_is_other(node))) {
        if (UNLIKELY(node->stored.calls >= node->review_at && !node->is_untimed &&
                     throttle_is_on()))
            throttle_review(thread, node);
        thread_choose_path(thread);
        perigee_core_enter(&thread->core, node);
        return;
    }
    if (!node)
        count_without_time(thread->last_resort);
    skip(thread, region, node);
}

void tree_enter(struct thread_state *thread, uint32_t region)
{
    if (admit(thread, region_numbered(region), region))
        enter(thread, region, node_for(thread, (struct node_request){.region = region}));
}

void tree_hold_place(struct thread_state *thread, uint32_t region)
{
    skip(thread, region, NULL);
}

void tree_enter_iteration(struct thread_state *thread, uint32_t number, int64_t iteration)
{
    struct region *region = region_numbered(number);
    if (!region)
        tree_enter(thread, number);
    else if (admit(thread, region, number))
        enter(thread, number, iteration_node(thread, region, iteration));
}

/* ---- MPI calls ---- */

/* False if the call is to be neither timed nor counted. Without memory, `number` changes. */
static bool admit_mpi(struct thread_state *thread, uint32_t *number, const char *name)
{
    if (is_paused())
        return false;
    struct region *region = region_of_mpi(*number);
    if (UNLIKELY(!region)) {
        struct setup setup;
        setup_begin(&setup, thread);
        region = region_add_mpi(*number, name);
        setup_end(&setup);
    }
    *number = region ? *number : REGION_OTHER_MPI;
    return !region || selection_wants(thread, region);
}

struct node *perigee_core_mpi_node(struct thread *core, uint32_t region, const char *name,
                                   uintptr_t site)
{
    struct thread_state *thread = state_of(core);
    thread_choose_path(thread);
    if (!admit_mpi(thread, &region, name))
        return NULL;
    struct node *node = node_for(thread, (struct node_request){.region = region, .site = site});
    if (!node)
        count_without_time(thread->last_resort);
    return node;
}

struct node *perigee_core_count_nested(struct thread *core, uint32_t region, const char *name,
                                       uintptr_t site)
{
    struct thread_state *thread = state_of(core);
    if (!admit_mpi(thread, &region, name))
        return NULL;
    struct node *node =
        node_for(thread, (struct node_request){.region = region, .site = site, .is_nested = true});
    count_without_time(node ? node : thread->last_resort);
    return node;
}

/* ---- Ends ---- */

/* Nobody is at fault if a function does not return. */
static bool is_function(const struct region *region)
{
    return region && LOAD(region->kind) == REGION_KIND_FUNCTION;
}

/* Each region is warned of once, whatever else goes wrong with it. */
static bool is_first_warning(struct region *region)
{
    return region && !is_function(region) && !LOAD(region->was_warned_of) &&
           !__atomic_exchange_n(&region->was_warned_of, true, __ATOMIC_RELAXED);
}

static void warn_of_region(struct thread_state *thread, uint32_t number, const char *complaint)
{
    struct region *region = region_numbered(number);
    if (!is_first_warning(region))
        return;
    struct setup setup;
    setup_begin(&setup, thread);
    warn("region \"%.200s\" %s", region->name, complaint);
    setup_end(&setup);
}

uint32_t tree_innermost(const struct thread_state *thread)
{
    const struct skipped *top = top_skipped(thread);
    return top ? top->region : thread->core.current->stored.region;
}

static void end_innermost(struct thread_state *thread)
{
    struct skipped *top = top_skipped(thread);
    if (top && top->repeats) {
        top->repeats--;
        return;
    }
    thread->skipped_count -= top != NULL;
    if (!top || top->opened_other)
        leave_current(thread);
}

static void end_unended(struct thread_state *thread, const char *complaint)
{
    struct node *node = thread->core.current;
    struct skipped *top = top_skipped(thread);
    warn_of_region(thread, tree_innermost(thread), complaint);
    thread->nameless_depth = 0;
    if (top)
        top->repeats = 0;
    else if (node->stored.unended < UINT16_MAX &&
             !is_function(region_numbered(node->stored.region)))
        STORE(node->stored.unended, (uint16_t)(node->stored.unended + 1));
    if (!top && node->stored.region < REGION_FIRST_USER)
        thread->core.mpi_frame = 0;
    end_innermost(thread);
}

static bool is_open(const struct thread_state *thread, uint32_t region)
{
    for (size_t i = thread->skipped_count; i-- > 0;)
        if (thread->skipped[i].region == region)
            return true;
    for (const struct node *node = thread->core.current; node; node = node->parent)
        if (node->stored.region == region)
            return true;
    return false;
}

static const char outlived_its_parent[] = "was still open when the region around it ended";

void tree_leave(struct thread_state *thread, uint32_t region)
{
    struct node *current = thread->core.current;
    if (LIKELY(current->counts && current->key == region && current->is_plain &&
               !thread->skipped_count)) {
        counters_leave(thread, current);
        return;
    }
    const struct region *named = region_numbered(region);
    if (named && named->is_excluded && tree_innermost(thread) != region)
        return;
    if (UNLIKELY(thread->nameless_depth)) {
        thread->nameless_depth--;
        return;
    }
    if (UNLIKELY(tree_innermost(thread) != region)) {
        if (!is_open(thread, region)) {
            warn_of_region(thread, region, "was ended, but is not open; the end is ignored");
            return;
        }
        while (tree_innermost(thread) != region)
            end_unended(thread, outlived_its_parent);
    }
    end_innermost(thread);
    thread_choose_path(thread);
}

uint64_t perigee_core_leave(struct thread *core, struct node *node)
{
    struct thread_state *thread = state_of(core);
    if (!thread->is_live || (node->stored.ticks >= 0 && core->current != node))
        return 0;
    while (core->current != node || top_skipped(thread))
        end_unended(thread, outlived_its_parent);
    return leave_current(thread);
}

void perigee_core_abandon_mpi(struct thread *core)
{
    struct node *call = core->current;
    while (call->parent &&
           (call->stored.region >= REGION_FIRST_USER || call->stored.region == REGION_OTHER))
        call = call->parent;
    if (call->parent)
        perigee_core_leave(core, call);
    core->mpi_frame = 0;
}

void tree_close(struct thread_state *thread)
{
    while (thread->core.current != thread->root || thread->skipped_count)
        end_unended(thread, "was still open when its thread ended");
    counters_read(thread);
    node_stop_clock(thread->root, thread_ticks(thread));
    if (thread->core.trace)
        trace_end_thread(&thread->core);
}

void tree_flush(struct thread_state *thread)
{
    counters_read(thread);
    if (thread->core.trace)
        trace_review(&thread->core);
}

void tree_warn_of_open_regions(const struct thread_state *thread)
{
    for (const struct node *node = thread->core.current; node; node = node->parent) {
        struct region *region = region_numbered(node->stored.region);
        if (is_first_warning(region))
            warn("region \"%.200s\" was still open when the program ended", region->name);
    }
}

/* ---- Instrumented functions ---- */

struct node *tree_enter_function(struct thread_state *thread, uint32_t number)
{
    struct region *region = region_numbered(number);
    if (is_paused() || (region && !selection_wants(thread, region)))
        return NULL;
    struct node *current = thread->core.current;
    if (current->stored.region == REGION_OTHER) {
        count_without_time(current);
        return NULL;
    }
    struct node *node = node_for(thread, (struct node_request){.region = number});
    if (!node)
        count_without_time(thread->last_resort);
    else if (node_is_other(node))
        perigee_core_enter(&thread->core, node);
    else
        enter(thread, number, node);
    return node;
}

/* Leaves the current node, whose call is about to be counted on another path. */
static void take_back_call(struct thread_state *thread)
{
    struct node *node = thread->core.current;
    if (node->has_children || node->counts || thread->core.trace) {
        leave_current(thread);
        return;
    }
    if (!node->is_untimed)
        STORE(node->stored.ticks, node->stored.ticks + (int64_t)node->stored.entered);
    STORE(node->stored.calls, node->stored.calls - 1);
    node_end(&thread->core, node);
}

static bool can_be_carried(const struct thread_state *thread)
{
    const struct region *region = region_numbered(tree_innermost(thread));
    return region && (region->kind == REGION_KIND_USER || region->kind == REGION_KIND_PHASE) &&
           (top_skipped(thread) || thread->core.current->key == region->number);
}

void tree_leave_function(struct thread_state *thread, const struct node *node)
{
    const struct node *open = thread->core.current;
    while (open->depth > node->depth)
        open = open->parent;
    if (open != node)
        return;
    uint32_t carried[MOST_CARRIED];
    size_t count = 0;
    while (thread->core.current != node || top_skipped(thread)) {
        if (count == MOST_CARRIED || !can_be_carried(thread)) {
            end_unended(thread, outlived_its_parent);
            continue;
        }
        carried[count++] = tree_innermost(thread);
        if (top_skipped(thread))
            end_innermost(thread);
        else
            take_back_call(thread);
    }
    leave_current(thread);
    while (count)
        tree_enter(thread, carried[--count]);
    thread_choose_path(thread);
}
