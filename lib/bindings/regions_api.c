/* The region calls of <perigee.h>. Each tries the inline path, and otherwise makes a tail call. */
#include <perigee.h>

#include "bindings/forward.h"
#include "measure/regions.h"
#include "measure/tree.h"
#include "measure/warn.h"

static void warn_of_misuse(struct thread_state *thread, const char *complaint)
{
    struct setup setup;
    setup_begin(&setup, thread);
    warn("%s, and is ignored", complaint);
    setup_end(&setup);
}

static perigee_region_t look_up(struct thread_state *thread, const char *name, const char *group)
{
    if (!name || !*name) {
        warn_of_misuse(thread, "a region has no name");
        return REGION_NONE;
    }
    const struct region *region = region_find(name);
    if (region && (!group || !*group || LOAD(region->has_group)))
        return region->number;

    struct setup setup;
    setup_begin(&setup, thread);
    region = region_add(name, group);
    if (!region)
        warn("new regions past PERIGEE_MAX_MEMORY are counted under \"(other)\"");
    setup_end(&setup);
    return region ? region->number : REGION_OTHER;
}

static bool is_handle(struct thread_state *thread, perigee_region_t region)
{
    if (LIKELY(region == REGION_OTHER || region_numbered(region)))
        return true;
    if (region != REGION_NONE)
        warn_of_misuse(thread, "a region's handle did not come from perigee_region");
    return false;
}

perigee_region_t perigee_region(const char *name, const char *group)
{
    struct thread_state *thread = thread_attach();
    return thread ? look_up(thread, name, group)
                  : FORWARD(perigee_region, REGION_NONE, name, group);
}

/* ---- By handle ---- */

static NEVER_INLINE void enter_slowly(perigee_region_t region)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        FORWARD(perigee_enter, (void)0, region);
    else if (is_handle(thread, region))
        tree_enter(thread, region);
}

ALWAYS_INLINE bool enter_quickly(struct thread *thread, perigee_region_t region)
{
    struct node *node = node_find(thread, region);
    if (LIKELY(node))
        node_enter(thread, node);
    return node != NULL;
}

void perigee_enter(perigee_region_t region)
{
    struct thread *thread = perigee_core_thread;
    if (UNLIKELY(!LOAD(thread->is_fast) || !enter_quickly(thread, region)))
        enter_slowly(region);
}

static NEVER_INLINE void leave_slowly(perigee_region_t region)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        FORWARD(perigee_leave, (void)0, region);
    else if (is_handle(thread, region))
        tree_leave(thread, region);
}

void perigee_leave(perigee_region_t region)
{
    struct thread *thread = perigee_core_thread;
    if (LIKELY(LOAD(thread->is_fast) && thread->current->key == region))
        node_leave(thread, thread->current);
    else
        leave_slowly(region);
}

/* ---- By name ---- */

static NEVER_INLINE perigee_region_t begin_slowly(const char *name)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_scope_begin, REGION_NONE, name);
    perigee_region_t region = look_up(thread, name, NULL);
    if (region != REGION_NONE)
        tree_enter(thread, region);
    return region;
}

static NEVER_INLINE perigee_region_t begin_by_content(struct thread *thread, const char *name,
                                                      struct node **guess)
{
    const struct region *region = *name ? region_find(name) : NULL;
    if (UNLIKELY(!region || !enter_quickly(thread, region->number)))
        return begin_slowly(name);
    *guess = thread->current;
    return region->number;
}

/* Going by the address, the CPU can find the node while it is still comparing the text. */
ALWAYS_INLINE perigee_region_t begin(const char *name)
{
    struct thread *thread = perigee_core_thread;
    if (UNLIKELY(!LOAD(thread->is_fast) || !name))
        return begin_slowly(name);
    const struct node *parent = thread->current;
    size_t slot =
        (uintptr_t)name + (uintptr_t)name / GUESS_COUNT + parent->stored.number * 0x9e3779b1U;
    struct node **guess = &state_of(thread)->guesses[slot % GUESS_COUNT], *node = *guess;
    if (UNLIKELY(!node || node->parent != parent || strcmp(node->name, name) != 0))
        return begin_by_content(thread, name, guess);
    node_enter(thread, node);
    return node->stored.region;
}

void perigee_begin(const char *name)
{
    begin(name);
}

perigee_region_t perigee_scope_begin(const char *name)
{
    return begin(name);
}

static NEVER_INLINE void end_slowly(const char *name)
{
    struct thread_state *thread = thread_attach();
    if (!thread) {
        FORWARD(perigee_end, (void)0, name);
        return;
    }
    perigee_region_t region = look_up(thread, name, NULL);
    if (region != REGION_NONE)
        tree_leave(thread, region);
}

void perigee_end(const char *name)
{
    struct thread *thread = perigee_core_thread;
    if (LIKELY(LOAD(thread->is_fast) && name)) {
        struct node *node = thread->current;
        if (LIKELY(node->name && strcmp(node->name, name) == 0)) {
            node_leave(thread, node);
            return;
        }
    }
    end_slowly(name);
}
