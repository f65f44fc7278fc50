/* The general path through a thread's call tree: new nodes, limits, pauses, and ends that do not
 * match. The common case is inline, in core.h. */
#pragma once

#include "measure/thread.h"

void tree_read_limits(void);
/* Gives a new thread its root, open since `start_tick`. Set-up work. */
bool tree_plant(struct thread_state *thread, uint64_t start_tick);
/* Ends all that an ending thread has open, and its root. */
void tree_close(struct thread_state *thread);

/* `region` is a user's, or REGION_OTHER for one that there was no memory to name. */
void tree_enter(struct thread_state *thread, uint32_t region);
void tree_leave(struct thread_state *thread, uint32_t region);
/* Warns of each region that a thread has open when it calls exit. Set-up work. */
void tree_warn_of_open_regions(const struct thread_state *thread);
