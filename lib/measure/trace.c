#include "measure/trace.h"

#include "measure/throttle.h"
#include "measure/trace_calls.h"
#include "measure/trace_limits.h"
#include "measure/trace_output.h"
#include "support/settings.h"

#include <string.h>

/* A run of polls ends at a longer gap, and at this length, so that it shows where the time went. */
#define LONGEST_POLL_GAP_NS 100000
#define LONGEST_POLL_RUN_NS 10000000

/* Its times are the process's ticks: unlike the thread's, they go on during set-up. */
struct trace {
    uint8_t *quick_limit; /* below this an enter or leave is just its record; else NULL */
    uint64_t last_tick;
    bool is_busy; /* so a signal handler's regions are left out */
    bool is_on;

    struct node *call; /* the MPI call that the thread is in */
    uint64_t call_tick;
    bool is_poll, is_leaving_call;
    uint64_t last_request;

    /* Records that are still growing */
    uint64_t flush_from, flush_to;
    uint64_t polls_from, polls_to;
    size_t poll_count;
    struct trace_poll polls[TRACE_MOST_POLLS];

    uint64_t counters[IMAGE_MOST_COUNTERS];
    struct stream stream;
};

static struct {
    bool is_asked_for, spans_nodes;
    uint64_t longest_poll_gap, longest_poll_run;
} tracing;

/* ---- Records ---- */

ALWAYS_INLINE uint64_t step_to(struct trace *trace, uint64_t tick)
{
    uint64_t step = EXCESS(tick, trace->last_tick);
    trace->last_tick += step;
    return step;
}

/* Others read `at` as they write the stream out, so it moves only past whole records. */
static void put_record(struct trace *trace, enum trace_record kind, const uint64_t *numbers,
                       size_t count)
{
    uint8_t *at = put_number(trace->stream.at, kind << TAG_BITS | TAG_OTHER);
    for (size_t i = 0; i < count; i++)
        at = put_number(at, numbers[i]);
    STORE_RELEASE(trace->stream.at, at);
}

ALWAYS_INLINE void put_enter(struct trace *trace, enum trace_tag tag, struct node *node,
                             uint64_t tick)
{
    uint8_t *at = put_number(trace->stream.at, step_to(trace, tick) << TAG_BITS | tag);
    STORE_RELEASE(trace->stream.at, put_number(at, node->stored.number));
    node->is_in_trace = true;
}

ALWAYS_INLINE void put_leave(struct trace *trace, struct node *node, uint64_t tick)
{
    uint64_t number = step_to(trace, tick) << TAG_BITS | TAG_LEAVE;
    STORE_RELEASE(trace->stream.at, put_number(trace->stream.at, number));
    node->is_in_trace = false;
}

static void put_counters(struct trace *trace, const struct thread *thread)
{
    const struct image_counts *counts = ((const struct thread_state *)thread)->root->counts;
    if (!counts)
        return;
    uint64_t numbers[1 + IMAGE_MOST_COUNTERS] = {counts->counter_count};
    for (size_t c = 0; c < counts->counter_count; c++) {
        numbers[1 + c] = counts->counters[c].total - trace->counters[c];
        trace->counters[c] = counts->counters[c].total;
    }
    put_record(trace, RECORD_COUNTERS, numbers, 1 + counts->counter_count);
}

static void put_polls(struct trace *trace)
{
    if (!trace->poll_count)
        return;
    uint64_t numbers[3 + 3 * TRACE_MOST_POLLS], *number = numbers;
    *number++ = step_to(trace, trace->polls_from);
    *number++ = step_to(trace, trace->polls_to);
    *number++ = trace->poll_count;
    for (size_t i = 0; i < trace->poll_count; i++) {
        *number++ = trace->polls[i].node;
        *number++ = trace->polls[i].calls;
        *number++ = trace->polls[i].ticks;
    }
    put_record(trace, RECORD_POLLS, numbers, (size_t)(number - numbers));
    trace->poll_count = 0;
}

/* ---- Making room ---- */

static void flush_if_full(struct thread *thread)
{
    struct trace *trace = thread->trace;
    if (LIKELY(!stream_is_full(&trace->stream)))
        return;
    struct setup setup;
    setup_begin(&setup, state_of(thread));
    trace->flush_from = trace->flush_from ? trace->flush_from : setup.start;
    stream_empty(&trace->stream);
    setup_end(&setup);
    trace->flush_to = clock_ticks();
}

/* False if a signal handler has interrupted the writing of a record. */
ALWAYS_INLINE bool begin_writing(struct trace *trace)
{
    if (UNLIKELY(trace->is_busy))
        return false;
    trace->is_busy = true;
    IN_ORDER();
    return true;
}

ALWAYS_INLINE void end_writing(struct trace *trace)
{
    IN_ORDER();
    trace->is_busy = false;
}

/* Ends a piece of writing on the general path, outside any MPI call. */
static void settle(struct thread *thread)
{
    struct trace *trace = thread->trace;
    if (UNLIKELY(stream_is_full(&trace->stream))) {
        put_polls(trace);
        flush_if_full(thread);
    }
    if (UNLIKELY(trace->flush_from)) {
        uint64_t numbers[2] = {step_to(trace, trace->flush_from)};
        numbers[1] = step_to(trace, trace->flush_to);
        put_record(trace, RECORD_FLUSH, numbers, 2);
        trace->flush_from = 0;
    }
    bool is_plain = trace->is_on && !trace->poll_count && !trace_has_limits() && output_is_open();
    trace->quick_limit = is_plain ? trace->stream.bytes + STREAM_SIZE : NULL;
    end_writing(trace);
}

/* ---- On and off ---- */

/* `innermost` is the last node that is open already. */
static void turn(struct thread *thread, bool is_on, struct node *innermost, uint64_t tick)
{
    struct trace *trace = thread->trace;
    put_polls(trace);
    put_record(trace, is_on ? RECORD_ON : RECORD_OFF, (uint64_t[]){step_to(trace, tick)}, 1);
    trace->is_on = is_on;
    for (struct node *node = innermost; node->parent; node = node->parent) {
        node->is_in_trace = is_on && !node->is_untimed;
        if (node->is_in_trace)
            put_record(trace, RECORD_OPEN, (uint64_t[]){node->stored.number}, 1);
        flush_if_full(thread);
    }
}

static bool is_on_at(struct thread *thread, struct node *innermost, uint64_t tick)
{
    bool is_wanted = trace_is_wanted(tick);
    if (UNLIKELY(is_wanted != thread->trace->is_on))
        turn(thread, is_wanted, innermost, tick);
    return is_wanted;
}

void trace_review(struct thread *thread)
{
    if (!thread->trace->call && begin_writing(thread->trace)) {
        is_on_at(thread, thread->current, clock_ticks());
        put_polls(thread->trace);
        settle(thread);
    }
}

/* ---- Regions ---- */

NEVER_INLINE void trace_note_enter(struct thread *thread, struct node *node)
{
    struct trace *trace = thread->trace;
    uint64_t tick = node->stored.entered + thread->setup;
    if (node->limits_trace)
        trace_limits_count(1);
    if (trace->call || !begin_writing(trace))
        return;
    if (is_on_at(thread, node->parent, tick)) {
        put_polls(trace);
        put_counters(trace, thread);
        put_enter(trace, TAG_ENTER, node, tick);
    }
    settle(thread);
}

NEVER_INLINE void trace_note_leave(struct thread *thread, struct node *node, uint64_t ticks)
{
    struct trace *trace = thread->trace;
    uint64_t tick = node->stored.entered + ticks + thread->setup;
    if (node->limits_trace)
        trace_limits_count(-1);
    if ((trace->call && trace->call != node) || !begin_writing(trace))
        return;
    if (node->is_in_trace) {
        put_polls(trace);
        put_counters(trace, thread);
        put_leave(trace, node, tick);
    }
    /* A call's operations are still to come, unless an exception has ended it. */
    if (trace->is_leaving_call) {
        end_writing(trace);
        return;
    }
    trace->call = NULL;
    is_on_at(thread, node->parent, tick);
    settle(thread);
}

void trace_note_resumption(struct thread *thread)
{
    struct trace *trace = thread->trace;
    if (trace->is_on && !trace->call && begin_writing(trace)) {
        put_record(trace, RECORD_AGAIN, NULL, 0);
        settle(thread);
    }
}

/* As begin_writing(), if a bare record will do. */
ALWAYS_INLINE bool begin_writing_quickly(struct trace *trace)
{
    if (!begin_writing(trace))
        return false;
    if (LIKELY((uintptr_t)trace->stream.at < (uintptr_t)trace->quick_limit))
        return true;
    end_writing(trace);
    return false;
}

void trace_enter(struct thread *thread, struct node *node)
{
    struct trace *trace = thread->trace;
    node_begin(thread, node);
    uint64_t tick = cycle_counter();
    node_start_clock(node, tick - thread->setup);
    if (UNLIKELY(!begin_writing_quickly(trace))) {
        trace_note_enter(thread, node);
        return;
    }
    put_enter(trace, TAG_ENTER, node, tick);
    end_writing(trace);
}

void trace_leave(struct thread *thread, struct node *node)
{
    struct trace *trace = thread->trace;
    uint64_t tick = cycle_counter();
    uint64_t ticks = node_stop_clock(node, tick - thread->setup);
    node_end(thread, node);
    if (UNLIKELY(!node->is_in_trace || !begin_writing_quickly(trace))) {
        trace_note_leave(thread, node, ticks);
        return;
    }
    put_leave(trace, node, tick);
    end_writing(trace);
}

/* ---- MPI calls ---- */

void perigee_core_trace_enter_call(struct thread *thread, struct node *node, bool is_poll)
{
    struct trace *trace = thread->trace;
    if (trace->call || !begin_writing(trace)) {
        perigee_core_enter(thread, node);
        return;
    }
    if (UNLIKELY(!trace->is_on || trace_has_limits() || !output_is_open()))
        is_on_at(thread, thread->current, clock_ticks());
    if (!is_poll)
        put_polls(trace);
    trace->call = node;
    trace->is_poll = is_poll;
    trace->quick_limit = NULL;
    perigee_core_enter(thread, node);
    trace->call_tick = node->stored.entered + thread->setup;
    if (trace->is_on && !is_poll) {
        put_counters(trace, thread);
        put_enter(trace, TAG_CALL, node, trace->call_tick);
    }
    end_writing(trace);
}

uint64_t perigee_core_trace_leave_call(struct thread *thread, struct node *node)
{
    thread->trace->is_leaving_call = thread->trace->call == node;
    return perigee_core_leave(thread, node);
}

static void fold_poll(struct trace *trace, uint32_t node, uint64_t ticks)
{
    uint64_t from = trace->call_tick;
    size_t i = 0;
    while (i < trace->poll_count && trace->polls[i].node != node)
        i++;
    if (i == TRACE_MOST_POLLS || from - trace->polls_to > tracing.longest_poll_gap ||
        from - trace->polls_from > tracing.longest_poll_run) {
        put_polls(trace);
        i = 0;
    }
    if (!trace->poll_count)
        trace->polls_from = from;
    if (i == trace->poll_count)
        trace->polls[trace->poll_count++] = (struct trace_poll){.node = node};
    trace->polls[i].calls++;
    trace->polls[i].ticks += ticks;
    trace->polls_to = from + ticks;
}

bool perigee_core_trace_keep_call(struct thread *thread, struct node *node, uint64_t ticks,
                                  bool was_idle)
{
    struct trace *trace = thread->trace;
    if (!node || trace->call != node || !trace->is_on)
        return false;
    if (trace->is_poll && was_idle) {
        fold_poll(trace, node->stored.number, ticks);
        return false;
    }
    if (trace->is_poll) {
        put_polls(trace);
        put_enter(trace, TAG_CALL, node, trace->call_tick);
        put_counters(trace, thread);
        put_leave(trace, node, trace->call_tick + ticks);
    }
    return true;
}

void perigee_core_trace_operation(struct thread *thread, const struct trace_operation *operation)
{
    struct trace *trace = thread->trace;
    flush_if_full(thread);
    STORE_RELEASE(trace->stream.at,
                  put_operation(trace->stream.at, operation, &trace->last_request));
}

void perigee_core_trace_end_call(struct thread *thread)
{
    struct trace *trace = thread->trace;
    if (!trace->is_leaving_call || !begin_writing(trace))
        return;
    trace->call = NULL;
    trace->is_leaving_call = false;
    if (UNLIKELY(is_paused()))
        is_on_at(thread, thread->current, clock_ticks());
    settle(thread);
}

void perigee_core_trace_define(struct thread *thread, enum trace_definition kind, int64_t first,
                               int64_t second, int64_t third)
{
    struct setup setup;
    setup_begin(&setup, state_of(thread));
    output_define(kind, (const int64_t[]){first, second, third});
    setup_end(&setup);
}

void perigee_core_trace_save(struct thread *thread)
{
    struct setup setup;
    setup_begin(&setup, state_of(thread));
    trace_catch_up();
    setup_end(&setup);
}

bool perigee_core_trace_spans_nodes(void)
{
    return tracing.spans_nodes;
}

/* ---- Beginning and end ---- */

void trace_read_settings(void)
{
    tracing.is_asked_for = setting_is_on(SETTING_TRACE);
    if (tracing.is_asked_for)
        trace_limits_read();
}

bool trace_is_asked_for(void)
{
    return tracing.is_asked_for;
}

void trace_start(const struct placement *placement)
{
    if (!tracing.is_asked_for)
        return;
    tracing.spans_nodes = placement->launch.spans_nodes && setting_is_on(SETTING_TRACE_OFFSETS);
    double ns_per_tick = GREATER(clock_ns_per_tick(&image_header->start), 1e-3);
    tracing.longest_poll_gap = (uint64_t)(LONGEST_POLL_GAP_NS / ns_per_tick);
    tracing.longest_poll_run = (uint64_t)(LONGEST_POLL_RUN_NS / ns_per_tick);
    if (placement->run)
        output_start(placement);
}

bool trace_prepare_thread(struct thread_state *thread)
{
    if (!tracing.is_asked_for)
        return true;
    struct trace *trace = thread->core.trace;
    trace = thread->core.trace = trace ? trace : perigee_core_allocate(sizeof *trace);
    if (!trace)
        return false;
    memset(trace, 0, offsetof(struct trace, stream));
    trace->last_tick = image_header->start.tick;
    stream_start(&trace->stream, BLOCK_EVENTS, thread->cursor.thread);
    return true;
}

void trace_prepare_node(struct node *node)
{
    node->is_plain = false;
    node->limits_trace = trace_is_limited_to(node->name);
    /* Throttling needs this count for itself, and keeps a traced thread on the general path. */
    if (!throttle_is_on())
        node->review_at = 0;
}

void trace_end_thread(struct thread *thread)
{
    struct trace *trace = thread->trace;
    if (trace->is_on && !trace->is_busy)
        turn(thread, false, thread->current, clock_ticks());
    struct setup setup;
    setup_begin(&setup, state_of(thread));
    stream_empty(&trace->stream);
    setup_end(&setup);
}

void trace_catch_up(void)
{
    output_catch_up(TRACE_UNENDED);
}

void trace_finish(void)
{
    trace_limits_warn();
    output_catch_up(TRACE_WHOLE);
}
