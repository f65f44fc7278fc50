/* What the call tree needs of the three probes that act as regions are entered and left. It calls
 * them directly, since a pointer would cost every call; they define what is declared here. */
#pragma once

#include "format/image.h"
#include "support/counter_groups.h"

struct node;
struct thread;
struct thread_state;

/* ---- Counters ---- */

struct thread_counters {
    uint32_t group_count; /* 0 if the thread counts nothing */
    struct counter_group groups[MOST_COUNTER_GROUPS];
    /* Running totals, without what the recorder's own set-up added. Only an estimate may fall. */
    uint64_t values[IMAGE_MOST_COUNTERS];
    uint64_t raw[IMAGE_MOST_COUNTERS]; /* the latest readings */
    uint64_t given_up; /* one bit for each counter whose readings proved to be no counts */
    bool is_suspended;
    int *errno_place; /* finding it is a call */
};

/* Set-up work. */
void counters_add_node(struct thread_state *thread, struct node *node);
/* Brings the thread's totals up to date. */
void counters_read(struct thread_state *thread);
/* As node_enter and node_leave, for a node with counts. */
void counters_enter(struct thread_state *thread, struct node *node);
uint64_t counters_leave(struct thread_state *thread, struct node *node);
/* What happens between these two is counted nowhere. */
void counters_suspend(struct thread_state *thread);
void counters_resume(struct thread_state *thread);

/* ---- The trace: a thread has one, in core.trace, exactly if its process was asked to trace ----
 */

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

/* ---- Calls on files, which a longjmp may leave ---- */

/* The stack address of the calling thread's open call, or 0. */
uintptr_t file_call_frame(void);
void file_calls_abandon(struct thread *core);
