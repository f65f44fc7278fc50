/* The inline path of a user's region, for the bindings. Each function returns false, having done
 * nothing, if the call must take the general path of tree.h. */
#pragma once

#include "measure/hot_probes.h"
#include "measure/regions.h"
#include "measure/thread.h"

/* For a thread that is fast, and a child of its current node. */
ALWAYS_INLINE bool enter_known_node(struct thread *thread, struct node *node)
{
    if (LIKELY(node->stored.calls < node->review_at))
        node_enter(thread, node);
    else if (node->is_untimed)
        node_begin(thread, node);
    else if (thread->trace)
        trace_enter(thread, node);
    else
        return false;
    return true;
}

/* For a thread that is fast. */
ALWAYS_INLINE void leave_current_node(struct thread *thread)
{
    struct node *node = thread->current;
    if (LIKELY(node->is_plain))
        node_leave(thread, node);
    else if (node->is_untimed)
        node_end(thread, node);
    else
        trace_leave(thread, node);
}

ALWAYS_INLINE bool enter_quickly(struct thread *thread, uint32_t region)
{
    struct node *node = LIKELY(LOAD(thread->is_fast)) ? node_find(thread, region) : NULL;
    return LIKELY(node) && enter_known_node(thread, node);
}

ALWAYS_INLINE bool leave_quickly(struct thread *thread, uint32_t region)
{
    if (UNLIKELY(!LOAD(thread->is_fast) || thread->current->key != region))
        return false;
    leave_current_node(thread);
    return true;
}

/* ---- By name ---- */

/* Going by the address of a name, the CPU can find the node while it is still comparing the text.
 */
ALWAYS_INLINE struct node **guess_for(struct thread *thread, const char *name)
{
    size_t slot = (uintptr_t)name + (uintptr_t)name / GUESS_COUNT +
                  thread->current->stored.number * 0x9e3779b1U;
    return &state_of(thread)->guesses[slot % GUESS_COUNT];
}

ALWAYS_INLINE bool begin_quickly(struct thread *thread, const char *name)
{
    if (UNLIKELY(!LOAD(thread->is_fast) || !name))
        return false;
    struct node *node = *guess_for(thread, name);
    return LIKELY(node && node->parent == thread->current && strcmp(node->name, name) == 0) &&
           enter_known_node(thread, node);
}

/* What to try next, out of line: it hashes the name, and makes the next guess for `address` a good
 * one. */
ALWAYS_INLINE bool begin_by_content_at(struct thread *thread, const char *name, const char *address)
{
    const struct region *region = LOAD(thread->is_fast) && name && *name ? region_find(name) : NULL;
    if (!region)
        return false;
    struct node **guess = guess_for(thread, address);
    if (!enter_quickly(thread, region->number))
        return false;
    *guess = thread->current;
    return true;
}

ALWAYS_INLINE bool begin_by_content(struct thread *thread, const char *name)
{
    return begin_by_content_at(thread, name, name);
}

ALWAYS_INLINE bool end_quickly(struct thread *thread, const char *name)
{
    if (UNLIKELY(!LOAD(thread->is_fast) || !name || !thread->current->name ||
                 strcmp(thread->current->name, name) != 0))
        return false;
    leave_current_node(thread);
    return true;
}
