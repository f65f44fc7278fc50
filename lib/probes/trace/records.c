#include "probes/trace/records.h"

#include "probes/trace/limits.h"

#include <signal.h>

enum {
    /* The kernel puts more than this between a signal handler's frames and those it interrupts. */
    LEAST_SIGNAL_FRAME = 512
};

/* ---- Records ---- */

/* Others read `at` as they write the stream out, so it moves only past whole records. */
void put_record(struct trace *trace, enum trace_record kind, const uint64_t *numbers, size_t count)
{
    uint8_t *at = put_number(trace->stream.at, kind << TAG_BITS | TAG_OTHER);
    for (size_t i = 0; i < count; i++)
        at = put_number(at, numbers[i]);
    STORE_RELEASE(trace->stream.at, at);
}

void put_counters(struct trace *trace, const struct thread *thread)
{
    const struct image_counts *counts = ((const struct thread_state *)thread)->root->counts;
    if (!counts)
        return;
    uint64_t numbers[1 + IMAGE_MOST_COUNTERS] = {counts->counter_count};
    for (size_t c = 0; c < counts->counter_count; c++) {
        /* An estimate may fall, and a trace holds only gains. */
        numbers[1 + c] = EXCESS(counts->counters[c].total, trace->counters[c]);
        trace->counters[c] += numbers[1 + c];
    }
    put_record(trace, RECORD_COUNTERS, numbers, 1 + counts->counter_count);
}

void put_polls(struct trace *trace)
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

void put_poll_as_call(struct thread *thread, struct node *node)
{
    struct trace *trace = thread->trace;
    if (trace->is_on && trace->is_poll) {
        put_polls(trace);
        put_enter(trace, TAG_CALL, node, trace->call_tick);
    }
}

/* ---- Making room ---- */

void trace_flush_if_full(struct thread *thread)
{
    struct trace *trace = thread->trace;
    if (LIKELY(!stream_is_full(&trace->stream)))
        return;
    struct setup setup;
    setup_begin(&setup, state_of(thread));
    trace->flush_from = trace->flush_from ? trace->flush_from : setup.start;
    stream_empty(&trace->stream);
    trace_cost_add_flush(EXCESS(clock_ticks(), setup.start));
    setup_end(&setup);
    trace->flush_to = clock_ticks();
}

void trace_settle(struct thread *thread)
{
    struct trace *trace = thread->trace;
    if (UNLIKELY(stream_is_full(&trace->stream))) {
        put_polls(trace);
        trace_flush_if_full(thread);
    }
    if (UNLIKELY(trace->flush_from)) {
        uint64_t numbers[2] = {step_to(trace, trace->flush_from)};
        numbers[1] = step_to(trace, trace->flush_to);
        put_record(trace, RECORD_FLUSH, numbers, 2);
        trace->flush_from = 0;
    }
    bool is_plain = trace->is_on && !trace->poll_count && !trace_has_limits() && output_is_open();
    trace->quick_limit = is_plain ? trace->stream.bytes + STREAM_SIZE : NULL;
    trace_release(trace);
}

/* ---- On and off ---- */

void trace_turn(struct thread *thread, bool is_on, struct node *innermost, uint64_t tick)
{
    struct trace *trace = thread->trace;
    put_polls(trace);
    put_record(trace, is_on ? RECORD_ON : RECORD_OFF, (uint64_t[]){step_to(trace, tick)}, 1);
    trace->is_on = is_on;
    for (struct node *node = innermost; node->parent; node = node->parent) {
        node->is_in_trace = is_on && !node->is_untimed;
        if (node->is_in_trace)
            put_record(trace, RECORD_OPEN, (uint64_t[]){node->stored.number}, 1);
        trace_flush_if_full(thread);
    }
}

bool trace_is_on_at(struct thread *thread, struct node *innermost, uint64_t tick)
{
    bool is_wanted = trace_is_wanted(tick);
    if (UNLIKELY(is_wanted != thread->trace->is_on))
        trace_turn(thread, is_wanted, innermost, tick);
    return is_wanted;
}

/* ---- Holding ---- */

/* Whether a signal handler has jumped out of the code that holds the trace. */
static bool is_writer_gone(const struct trace *trace)
{
    stack_t other_stack;
    return CALLERS_STACK() + LEAST_SIGNAL_FRAME > trace->writer &&
           sigaltstack(NULL, &other_stack) == 0 && !(other_stack.ss_flags & SS_ONSTACK);
}

bool trace_hold(struct thread *thread)
{
    struct trace *trace = thread->trace;
    bool is_left_held = trace->writer;
    if (UNLIKELY(is_left_held) && !is_writer_gone(trace))
        return false;
    trace_take(trace);
    /* An event may be missing. When the trace comes on again, it tells what is open. */
    if (UNLIKELY(is_left_held)) {
        trace->call = NULL;
        trace->is_leaving_call = false;
        trace->quick_limit = NULL;
        if (trace->is_on)
            trace_turn(thread, false, thread->current, clock_ticks());
    }
    return true;
}

bool trace_hold_outside_calls(struct thread *thread, const struct node *node)
{
    struct trace *trace = thread->trace;
    if (!trace_hold(thread))
        return false;
    if (LIKELY(!trace->call || trace->call == node))
        return true;
    trace_release(trace);
    return false;
}
