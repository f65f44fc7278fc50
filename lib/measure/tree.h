/* The general path through a thread's call tree: counters, pauses, regions that are off, and ends
 * that do not match. The common case is inline, in core.h. */
#pragma once

#include "measure/thread.h"

/* Ends all that an ending thread has open, its root, and its trace. */
void tree_close(struct thread_state *thread);
/* For the thread that calls exit: brings its counts and its trace up to date. */
void tree_flush(struct thread_state *thread);

/* `region` is a user's, or REGION_OTHER for one that there was no memory to name. */
void tree_enter(struct thread_state *thread, uint32_t region);
/* As tree_enter, into a node that is for this iteration, or for a range of them around it. */
void tree_enter_iteration(struct thread_state *thread, uint32_t number, int64_t iteration);
/* Makes a region that the filter excludes the innermost one, until it is left. */
void tree_hold_place(struct thread_state *thread, uint32_t region);
void tree_leave(struct thread_state *thread, uint32_t region);
/* For an instrumented function, whose caller remembers the node. NULL if none was entered. */
struct node *tree_enter_function(struct thread_state *thread, uint32_t number);
/* Does nothing if the node has been ended already. The user's regions that are open inside it go on
 * in its caller. */
void tree_leave_function(struct thread_state *thread, const struct node *node);
/* The region that an end would have to name; REGION_THREAD if none is open. */
uint32_t tree_innermost(const struct thread_state *thread);
/* Warns of each region that a thread has open when it calls exit. Set-up work. */
void tree_warn_of_open_regions(const struct thread_state *thread);
