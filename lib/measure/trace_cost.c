#include "measure/trace_cost.h"

#include "measure/trace_limits.h"

enum {
    BYTES_PER_VISIT = 5, /* of an enter and a leave */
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

void trace_cost_end_sample(struct thread *thread)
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
