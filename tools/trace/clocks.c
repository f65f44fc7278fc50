#include "trace/clocks.h"

#include "support/system.h"
#include "trace/drift.h"

#include <math.h>

enum {
    MOST_ROUNDS = 3
};

/* A large drift blurs the evidence, so the result is checked again. */
#define LARGE_DRIFT 1e-4

static double ticks_between(const struct traced_process *first, const struct traced_process *second)
{
    return (double)(int64_t)(second->file.start.tick - first->file.start.tick);
}

/* Two hosts may have one name. */
static bool reads_same_counter(const struct traced_process *first,
                               const struct traced_process *second)
{
    double apart_ns = (double)(second->file.start.monotonic_ns - first->file.start.monotonic_ns);
    return fabs(ticks_between(first, second) * first->ns_per_tick - apart_ns) <
           NS_PER_MS + 0.01 * fabs(apart_ns);
}

/* Returns, for each clock, the process that has read it longest. The caller frees that. */
static const struct traced_process **find_clocks(struct traced_run *traces,
                                                 const clock_kinds_t *kinds)
{
    const struct traced_process **keepers = allocate(traces->processes.count, sizeof(void *));
    AUTO_FREE uint32_t *of_host = allocate(traces->hosts.count, sizeof *of_host); /* plus one */
    FOR_EACH (process, traces->processes) {
        bool is_counter = kinds->items[process - traces->processes.items] != CLOCK_KIND_MONOTONIC;
        uint32_t known = is_counter ? of_host[process->host] : 0;
        process->ns_per_tick = is_counter ? process->ns_per_tick : 1;
        process->clock = known && reads_same_counter(keepers[known - 1], process)
                             ? known - 1
                             : traces->clock_count++;
        if (is_counter && !known)
            of_host[process->host] = process->clock + 1;
        if (!keepers[process->clock] || process->ticks > keepers[process->clock]->ticks)
            keepers[process->clock] = process;
    }
    return keepers;
}

static int64_t start_ns(const struct traced_run *traces, const struct traced_process *process)
{
    const struct trace_file *file = &process->file;
    return traces->alignment == ALIGNED_BY_OFFSETS ? file->start.monotonic_ns + file->offset_ns
                                                   : file->start.wall_ns;
}

static void start_at_zero(struct traced_run *traces)
{
    const struct traced_process *earliest = traces->processes.items;
    FOR_EACH (process, traces->processes)
        earliest = process->origin_ns < earliest->origin_ns ? process : earliest;
    double first_ns = earliest->origin_ns;
    traces->start_wall_ns = earliest->file.start.wall_ns;
    traces->end_ns = 0;
    FOR_EACH (process, traces->processes) {
        process->origin_ns -= first_ns;
        traces->end_ns = GREATER(traces->end_ns, ns_at(process, process->ticks));
    }
}

void align_clocks(struct traced_run *traces, const clock_kinds_t *kinds)
{
    AUTO_FREE const struct traced_process **keepers = find_clocks(traces, kinds);
    traces->alignment = traces->clock_count == 1 ? ALIGNED_BY_NATURE : ALIGNED_BY_OFFSETS;
    FOR_EACH (process, traces->processes)
        if (traces->clock_count > 1 && !process->file.has_offset)
            traces->alignment = ALIGNED_BY_TIME_OF_DAY;
    FOR_EACH (process, traces->processes) {
        const struct traced_process *keeper = keepers[process->clock];
        process->ns_per_tick = keeper->ns_per_tick;
        process->origin_ns = (double)(start_ns(traces, keeper) - start_ns(traces, keepers[0])) +
                             ticks_between(keeper, process) * keeper->ns_per_tick;
    }
    start_at_zero(traces);

    for (int round = 0; traces->clock_count > 1 && round < MOST_ROUNDS; round++) {
        AUTO_FREE struct correction *corrections = corrections_from_messages(traces);
        double drift = 0;
        FOR_EACH (process, traces->processes) {
            struct correction correction = corrections[process->clock];
            double shift_ns = correction.offset_ns + correction.drift * process->origin_ns;
            process->origin_ns += shift_ns;
            process->ns_per_tick *= 1 + correction.drift;
            drift = fmax(drift, fabs(correction.drift));
            traces->greatest_shift_ns = fmax(traces->greatest_shift_ns, fabs(shift_ns));
        }
        traces->greatest_drift = fmax(traces->greatest_drift, drift);
        start_at_zero(traces);
        if (drift < LARGE_DRIFT)
            break;
    }
}
