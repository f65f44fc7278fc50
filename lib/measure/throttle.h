/* Throttling: a region that is called very often, and is very short, goes on being counted without
 * being timed. Only a user's regions and instrumented functions are throttled. */
#pragma once

#include "measure/thread.h"

void throttle_read_settings(void);
bool throttle_is_on(void);
/* The node whose time includes this one's: the nearest above it that is still timed. What a child
 * did before its parent was throttled is too little to matter. */
static inline const struct node *timed_ancestor(const struct node *node)
{
    do
        node = node->parent;
    while (LOAD(node->is_untimed));
    return node;
}

/* Before a call of a node that has reached its `review_at`: moves that on, or makes it untimed. */
void throttle_review(struct thread_state *thread, struct node *node);
