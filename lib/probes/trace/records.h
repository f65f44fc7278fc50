/* What a thread's trace holds, and the writing of its records: for trace.c and calls.c. */
#pragma once

#include "measure/thread.h"
#include "probes/trace/output.h"

/* Its times are the process's ticks: unlike the thread's, they go on during set-up. */
struct trace {
    uint8_t *quick_limit; /* below this an enter or leave is just its record; else NULL */
    uint64_t last_tick;
    uintptr_t writer; /* the stack address of the code that holds the trace, or 0 */
    bool is_on, is_resuming;

    struct node *call; /* the MPI call that the thread is in */
    uint64_t call_tick;
    bool is_poll, is_leaving_call;
    uint64_t last_request;

    /* Records that are still growing */
    uint64_t flush_from, flush_to;
    uint64_t polls_from, polls_to;
    size_t poll_count;
    struct trace_poll polls[TRACE_MOST_POLLS];

    struct cost_sample {
        uint64_t calls_since, from, call_ticks;
        const uint8_t *at; /* NULL unless the call is being sampled */
    } sample;

    uint64_t counters[IMAGE_MOST_COUNTERS];
    struct stream stream;
};

/* ---- Holding a trace, without which nothing is written ---- */

/* False if a signal handler has interrupted the code that holds it. */
bool trace_hold(struct thread *thread);
/* The same, but false too inside any MPI call other than `node`. */
bool trace_hold_outside_calls(struct thread *thread, const struct node *node);
/* Releases it on the general path, outside any MPI call, and makes room for the next records. */
void trace_settle(struct thread *thread);

/* For one that nobody holds. */
ALWAYS_INLINE void trace_take(struct trace *trace)
{
    trace->writer = CALLERS_STACK();
    IN_ORDER();
}

ALWAYS_INLINE void trace_release(struct trace *trace)
{
    IN_ORDER();
    trace->writer = 0;
}

/* ---- Records ---- */

ALWAYS_INLINE uint64_t step_to(struct trace *trace, uint64_t tick)
{
    uint64_t step = EXCESS(tick, trace->last_tick);
    trace->last_tick += step;
    return step;
}

ALWAYS_INLINE void put_enter(struct trace *trace, enum trace_tag tag, struct node *node,
                             uint64_t tick)
{
    uint8_t *at = put_timed_number(trace->stream.at, step_to(trace, tick) << TAG_BITS | tag);
    STORE_RELEASE(trace->stream.at, put_number(at, node->stored.number));
    node->is_in_trace = true;
}

ALWAYS_INLINE void put_leave(struct trace *trace, struct node *node, uint64_t tick)
{
    uint64_t number = step_to(trace, tick) << TAG_BITS | TAG_LEAVE;
    STORE_RELEASE(trace->stream.at, put_timed_number(trace->stream.at, number));
    node->is_in_trace = false;
}

void put_record(struct trace *trace, enum trace_record kind, const uint64_t *numbers, size_t count);
void put_counters(struct trace *trace, const struct thread *thread);
/* Ends the run of polls, if there is one. */
void put_polls(struct trace *trace);
/* The enter of the MPI call, if that was kept back because it is a poll. */
void put_poll_as_call(struct thread *thread, struct node *node);
void trace_flush_if_full(struct thread *thread);

/* These turn the trace on or off. `innermost` is the last node that is open already. */
void trace_turn(struct thread *thread, bool is_on, struct node *innermost, uint64_t tick);
bool trace_is_on_at(struct thread *thread, struct node *innermost, uint64_t tick);

/* Set-up work, in calls.c. The second is for a thread that has written out a full buffer. */
void trace_calls_start(const struct placement *placement);
void trace_cost_add_flush(uint64_t ticks);
