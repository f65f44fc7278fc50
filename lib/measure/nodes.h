/* The growth of a thread's call tree, and its limits. */
#pragma once

#include "measure/thread.h"

/* What sets a node apart from its siblings. */
struct node_request {
    uint32_t region;
    uintptr_t site;   /* of an MPI call; else 0 */
    bool is_nested;   /* such a node must not be found by the inline path, which would time it */
    uint32_t bracket; /* of iterations; else 0 */
};

void nodes_read_limits(void);
/* Gives a new thread its root, open since `start_tick`. Set-up work. */
bool nodes_create_root(struct thread_state *thread, uint64_t start_tick);

/* The child of the current node that counts a call: its own, or past a limit an "(other)". NULL if
 * there is none. */
struct node *node_for(struct thread_state *thread, struct node_request request);
bool node_is_other(const struct node *node);
