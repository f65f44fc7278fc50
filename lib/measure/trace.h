/* A thread's trace: each enter and leave, with its time. A thread has one, in core.trace, exactly
 * if its process was asked to trace. The MPI wrappers' part is in trace_calls.h. */
#pragma once

#include "measure/placement.h"
#include "measure/thread.h"

/* Set-up work. The first comes before any thread is made; the second once the process is active. */
void trace_read_settings(void);
void trace_start(const struct placement *placement);

/* Set-up work, for a new thread before it has nodes. False if there is no memory. */
bool trace_prepare_thread(struct thread_state *thread);
/* One that is never written out, for timing empty calls. `is_quick` is cleared if a real one would
 * keep its thread off the inline path. NULL if there is no memory. */
struct trace *trace_for_trial(bool *is_quick);
void trace_prepare_node(struct node *node);
/* On the thread itself: after its last call; and when it has begun or ended a pause. */
void trace_end_thread(struct thread *thread);
void trace_review(struct thread *thread);

/* For the general path: just before a timed node is entered or left, and just after. Meanwhile the
 * trace is held, so that a signal handler's regions never land in the wrong place in it. */
bool trace_hold_for_enter(struct thread *thread, const struct node *node);
void trace_note_enter(struct thread *thread, struct node *node, bool is_held);
bool trace_hold_for_leave(struct thread *thread, const struct node *node);
void trace_note_leave(struct thread *thread, struct node *node, uint64_t ticks, bool is_held);
/* The next enter, if it is one of OpenMP's, goes on with its node's last call. */
void trace_note_resumption(struct thread *thread);

/* For the inline path: node_enter() and node_leave(), with a trace. */
void trace_enter(struct thread *thread, struct node *node);
void trace_leave(struct thread *thread, struct node *node);

/* Set-up work: the helper brings the file up to date; and any thread ends it. */
void trace_catch_up(void);
void trace_finish(void);
