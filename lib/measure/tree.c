#include "measure/tree.h"

#include "measure/regions.h"
#include "measure/warn.h"
#include "support/settings.h"

enum {
    FIRST_BUCKET_COUNT = 256,
    MOST_SKIPPED = 1 << 16
};

static uint64_t most_nodes, greatest_depth;

void tree_read_limits(void)
{
    most_nodes = LESSER(setting_size(SETTING_MAX_NODES), UINT32_MAX / 4);
    greatest_depth = setting_size(SETTING_MAX_DEPTH);
}

/* ---- New nodes ---- */

static void insert(struct node_table *table, struct node *node)
{
    struct node **bucket = node_bucket(table, node->parent, node->key);
    node->next = *bucket;
    *bucket = node;
}

/* Without memory the old table serves on, with longer chains. */
static void grow_table(struct thread *thread)
{
    struct node_table *old = thread->table;
    size_t count = old ? 4 * (old->mask + 1) : FIRST_BUCKET_COUNT;
    struct node_table *table = perigee_core_allocate(sizeof *table + count * sizeof(void *));
    if (!table)
        return;
    table->mask = count - 1;
    for (size_t i = 0; old && i <= old->mask; i++) {
        for (struct node *node = old->buckets[i], *next; node; node = next) {
            next = node->next;
            insert(table, node);
        }
    }
    thread->table = table;
}

struct wish {
    uint32_t region;
    uintptr_t site;       /* of an MPI call; else 0 */
    const char *mpi_name; /* of an MPI call; else NULL */
    bool is_nested; /* such a node must not be found by the inline path, which would time it */
};

static uint64_t key_of(struct wish wish)
{
    if (wish.region >= REGION_FIRST_USER)
        return wish.region;
    return site_key(wish.region, wish.site) ^ (uint64_t)wish.is_nested << 62;
}

static struct node *create_node(struct thread_state *thread, struct node *parent, struct wish wish)
{
    if (wish.mpi_name && !region_add_mpi(wish.region, wish.mpi_name))
        return NULL;
    enum urgency urgency = wish.region < REGION_FIRST_MPI ? FROM_RESERVE : WITHIN_LIMIT;
    struct node *node = record_create(&thread->cursor, IMAGE_NODE, sizeof *node, urgency);
    if (!node)
        return NULL;
    node->stored.number = thread->node_count++;
    node->stored.parent = parent ? parent->stored.number : 0;
    node->stored.region = wish.region;
    node->stored.min = UINT64_MAX;
    if (wish.site)
        node->stored.module = site_locate(wish.site, &node->stored.address);
    node->key = key_of(wish);
    node->parent = parent;
    node->depth = parent ? parent->depth + 1 : 0;
    if (wish.region >= REGION_FIRST_USER)
        node->name = region_numbered(wish.region)->name;
    record_publish(&thread->cursor, node);

    if (parent) {
        counters_add_node(thread, node);
        if (2 * (size_t)thread->node_count > thread->core.table->mask)
            grow_table(&thread->core);
        insert(thread->core.table, node);
    }
    return node;
}

bool tree_plant(struct thread_state *thread, uint64_t start_tick)
{
    struct node_table *table = thread->core.table;
    if (table)
        memset(table->buckets, 0, (table->mask + 1) * sizeof(void *));
    else
        grow_table(&thread->core);
    thread->node_count = 0;
    thread->is_full = false;
    thread->skipped_count = thread->nameless_depth = 0;
    struct node *root = thread->core.table
                            ? create_node(thread, NULL, (struct wish){.region = REGION_THREAD})
                            : NULL;
    if (!root)
        return false;
    thread->root = root;
    node_begin(&thread->core, root);
    node_start_clock(root, start_tick);
    thread->last_resort = create_node(thread, root, (struct wish){.region = REGION_OTHER});
    return thread->last_resort != NULL;
}

static bool is_other(const struct node *node)
{
    return node->stored.region == REGION_OTHER || node->stored.region == REGION_OTHER_MPI;
}

static struct node *create_within_limits(struct thread_state *thread, struct wish wish)
{
    struct node *parent = thread->core.current;
    if (parent->depth >= greatest_depth) {
        warn("call paths deeper than PERIGEE_MAX_DEPTH are counted under \"(other)\"");
        return NULL;
    }
    /* Two of a thread's nodes are the recorder's own. */
    bool is_allowed = thread->node_count - 2 < most_nodes;
    struct node *node = is_allowed ? create_node(thread, parent, wish) : NULL;
    if (!node)
        warn("new call paths past %s are counted under \"(other)\"",
             is_allowed ? "PERIGEE_MAX_MEMORY" : "PERIGEE_MAX_NODES");
    thread->is_full = !node;
    return node;
}

/* The child that counts a call: its own, or past a limit an "(other)". NULL if there is none. */
static struct node *find_or_create(struct thread_state *thread, struct wish wish)
{
    struct node *node = node_find(&thread->core, key_of(wish));
    if (LIKELY(node))
        return node;
    struct wish other = {.region = wish.site ? REGION_OTHER_MPI : REGION_OTHER};
    const struct node *parent = thread->core.current;
    bool may_grow = !thread->is_full && !is_other(parent) && wish.region != REGION_OTHER;
    node = node_find(&thread->core, key_of(other));
    if (node && (!may_grow || parent->depth >= greatest_depth))
        return node;

    struct setup setup;
    setup_begin(&setup, thread);
    struct node *own = may_grow ? create_within_limits(thread, wish) : NULL;
    if (!own && !node)
        node = create_node(thread, thread->core.current, other);
    setup_end(&setup);
    return own ? own : node;
}

/* ---- Entering and leaving, with counters ---- */

void perigee_core_enter(struct thread *core, struct node *node)
{
    struct thread_state *thread = state_of(core);
    if (node->counts) {
        counters_enter(thread, node);
        return;
    }
    node_begin(core, node);
    node_start_clock(node, thread_ticks(thread));
}

static uint64_t leave_current(struct thread_state *thread)
{
    struct node *node = thread->core.current;
    if (node->counts)
        return counters_leave(thread, node);
    uint64_t ticks = node_stop_clock(node, thread_ticks(thread));
    node_end(&thread->core, node);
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

void tree_enter(struct thread_state *thread, uint32_t region)
{
    struct node *current = thread->core.current;
    if (UNLIKELY(is_paused() || current->stored.region == REGION_OTHER)) {
        if (!is_paused())
            count_without_time(current);
        skip(thread, region, NULL);
        return;
    }
    struct node *node = find_or_create(thread, (struct wish){.region = region});
    if (LIKELY(node && !is_other(node))) {
        thread_choose_path(thread);
        perigee_core_enter(&thread->core, node);
        return;
    }
    if (!node)
        count_without_time(thread->last_resort);
    skip(thread, region, node);
}

struct node *perigee_core_mpi_node(struct thread *core, uint32_t region, const char *name,
                                   uintptr_t site)
{
    struct thread_state *thread = state_of(core);
    thread_choose_path(thread);
    if (is_paused())
        return NULL;
    struct node *node = find_or_create(thread, (struct wish){region, site, name, false});
    if (!node)
        count_without_time(thread->last_resort);
    return node;
}

struct node *perigee_core_count_nested(struct thread *core, uint32_t region, const char *name,
                                       uintptr_t site)
{
    struct thread_state *thread = state_of(core);
    if (is_paused())
        return NULL;
    struct node *node = find_or_create(thread, (struct wish){region, site, name, true});
    count_without_time(node ? node : thread->last_resort);
    return node;
}

/* ---- Ends ---- */

/* Each region is warned of once, whatever else goes wrong with it. */
static bool is_first_warning(struct region *region)
{
    return region && !LOAD(region->was_warned_of) &&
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

static uint32_t innermost_region(const struct thread_state *thread)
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
    warn_of_region(thread, innermost_region(thread), complaint);
    thread->nameless_depth = 0;
    if (top)
        top->repeats = 0;
    else if (node->stored.unended < UINT16_MAX)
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
        if (node->key == region)
            return true;
    return false;
}

static const char outlived_its_parent[] = "was still open when the region around it ended";

void tree_leave(struct thread_state *thread, uint32_t region)
{
    struct node *current = thread->core.current;
    if (LIKELY(current->counts && current->key == region && !thread->skipped_count)) {
        counters_leave(thread, current);
        return;
    }
    if (UNLIKELY(thread->nameless_depth)) {
        thread->nameless_depth--;
        return;
    }
    if (UNLIKELY(innermost_region(thread) != region)) {
        if (!is_open(thread, region)) {
            warn_of_region(thread, region, "was ended, but is not open; the end is ignored");
            return;
        }
        while (innermost_region(thread) != region)
            end_unended(thread, outlived_its_parent);
    }
    end_innermost(thread);
    thread_choose_path(thread);
}

uint64_t perigee_core_leave(struct thread *core, struct node *node)
{
    struct thread_state *thread = state_of(core);
    if (!thread->is_live || node->stored.ticks >= 0)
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
}

void tree_warn_of_open_regions(const struct thread_state *thread)
{
    for (const struct node *node = thread->core.current; node; node = node->parent) {
        struct region *region = region_numbered(node->stored.region);
        if (is_first_warning(region))
            warn("region \"%.200s\" was still open when the program ended", region->name);
    }
}
