/* What tracing costs. The cost of a region's records is part of the calibration in cost.c. That of
 * an MPI call depends on its requests and messages, so a sample of the real ones is timed. The cost
 * of writing the records out is shared among the calls by their bytes. */
#pragma once

#include "measure/trace_records.h"

enum {
    CALLS_PER_SAMPLE = 61 /* a prime, so as not to keep step with a loop */
};

/* For the first and the last of a traced MPI call's work. */
ALWAYS_INLINE void trace_cost_begin_call(struct thread *thread)
{
    struct trace *trace = thread->trace;
    trace->sample.at = NULL;
    if (LIKELY(++trace->sample.calls_since < CALLS_PER_SAMPLE))
        return;
    trace->sample = (struct cost_sample){.at = trace->stream.at};
    trace->sample.from = clock_ticks() - thread->setup;
}

void trace_cost_end_sample(struct thread *thread);

/* Set-up work, after a thread has written out a full buffer. */
void trace_cost_add_flush(uint64_t ticks);
