#include "probes/trace/calls.h"

#include "probes/trace/limits.h"
#include "probes/trace/records.h"
#include "support/settings.h"

/* A run of polls ends at a longer gap, and at this length, so that it shows where the time went. */
#define LONGEST_POLL_GAP_NS 100000
#define LONGEST_POLL_RUN_NS 10000000

static struct {
    bool spans_nodes;
    uint64_t longest_poll_gap, longest_poll_run;
} tracing;

/* ---- What tracing costs ---- */

/* The cost of a region's records is part of the calibration in measure/cost.c. That of an MPI call
 * depends on its requests and messages, so a sample of the real ones is timed. The cost of writing
 * the records out is shared among the calls by their bytes. */

enum {
    CALLS_PER_SAMPLE = 61, /* a prime, so as not to keep step with a loop */
    BYTES_PER_VISIT = 5,   /* of an enter and a leave */
    /* A longer sample was interrupted. One such would outweigh thousands. */
    LONGEST_SAMPLE_TICKS = 1 << 16,
};

static struct {
    uint64_t samples, sampled_ticks, sampled_bytes;
    uint64_t flushes, flush_ticks;
    uint64_t writing_a_visit; /* the part of the image's cost_outside that comes from here */
} sums;

static uint64_t add_to(uint64_t *sum, uint64_t amount)
{
    return __atomic_add_fetch(sum, amount, __ATOMIC_RELAXED);
}

/* In thousandths of a tick, like the image's costs. */
static uint64_t cost_of_writing(uint64_t bytes)
{
    const uint64_t flushes = LOAD(sums.flushes);
    return flushes ? LOAD(sums.flush_ticks) / flushes * 1000 / STREAM_SIZE * bytes : 0;
}

/* For the first and the last of a traced MPI call's work. */
ALWAYS_INLINE void begin_cost_sample(struct thread *thread)
{
    struct trace *trace = thread->trace;
    trace->sample.at = NULL;
    if (LIKELY(++trace->sample.calls_since < CALLS_PER_SAMPLE))
        return;
    trace->sample = (struct cost_sample){.at = trace->stream.at};
    trace->sample.from = clock_ticks() - thread->setup;
}

static NEVER_INLINE void end_cost_sample(struct thread *thread)
{
    const struct trace *trace = thread->trace;
    const uint64_t ticks =
        EXCESS(clock_ticks() - thread->setup, trace->sample.from + trace->sample.call_ticks);
    if (ticks > LONGEST_SAMPLE_TICKS || trace->stream.at < trace->sample.at)
        return;
    const uint64_t bytes =
        add_to(&sums.sampled_bytes, (uint64_t)(trace->stream.at - trace->sample.at));
    const uint64_t whole = 1000 * add_to(&sums.sampled_ticks, ticks) + cost_of_writing(bytes);
    /* The image's cost_outside stands for the wrapper's start, which no sample can include. */
    STORE(image_header->cost_traced_call, whole / add_to(&sums.samples, 1));
}

void trace_cost_add_flush(uint64_t ticks)
{
    add_to(&sums.flush_ticks, ticks);
    add_to(&sums.flushes, 1);
    /* Under a limit, it is not known how many of a region's visits were written. */
    const uint64_t cost = trace_has_limits() ? 0 : cost_of_writing(BYTES_PER_VISIT);
    add_to(&image_header->cost_outside,
           cost - __atomic_exchange_n(&sums.writing_a_visit, cost, __ATOMIC_RELAXED));
}

/* ---- Calls ---- */

void trace_calls_start(const struct placement *placement)
{
    tracing.spans_nodes = placement->launch.spans_nodes && setting_is_on(SETTING_TRACE_OFFSETS);
    double ns_per_tick = GREATER(clock_ns_per_tick(&image_header->start), 1e-3);
    tracing.longest_poll_gap = (uint64_t)(LONGEST_POLL_GAP_NS / ns_per_tick);
    tracing.longest_poll_run = (uint64_t)(LONGEST_POLL_RUN_NS / ns_per_tick);
}

void perigee_core_trace_enter_call(struct thread *thread, struct node *node, bool is_poll)
{
    struct trace *trace = thread->trace;
    /* A signal handler may have jumped out of the last call's wrapper. */
    if (UNLIKELY(trace->is_leaving_call))
        perigee_core_trace_end_call(thread);
    if (UNLIKELY(!trace_hold_outside_calls(thread, NULL))) {
        perigee_core_enter(thread, node);
        return;
    }
    begin_cost_sample(thread);
    if (UNLIKELY(!trace->is_on || trace_has_limits() || !output_is_open()))
        trace_is_on_at(thread, thread->current, clock_ticks());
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
    trace_release(trace);
}

uint64_t perigee_core_trace_leave_call(struct thread *thread, struct node *node)
{
    thread->trace->is_leaving_call = thread->trace->call == node;
    return thread->trace->sample.call_ticks = perigee_core_leave(thread, node);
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
        put_poll_as_call(thread, node);
        put_counters(trace, thread);
        put_leave(trace, node, trace->call_tick + ticks);
    }
    return true;
}

void perigee_core_trace_operation(struct thread *thread, const struct trace_operation *operation)
{
    struct trace *trace = thread->trace;
    trace_flush_if_full(thread);
    STORE_RELEASE(trace->stream.at,
                  put_operation(trace->stream.at, operation, &trace->last_request));
}

void perigee_core_trace_end_call(struct thread *thread)
{
    struct trace *trace = thread->trace;
    if (!trace->is_leaving_call || !trace_hold(thread))
        return;
    trace->call = NULL;
    trace->is_leaving_call = false;
    if (UNLIKELY(is_paused()))
        trace_is_on_at(thread, thread->current, clock_ticks());
    trace_settle(thread);
    if (UNLIKELY(trace->sample.at))
        end_cost_sample(thread);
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
    output_catch_up(TRACE_UNENDED);
    output_warn();
    setup_end(&setup);
}

bool perigee_core_trace_spans_nodes(void)
{
    return tracing.spans_nodes;
}
