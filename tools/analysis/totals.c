#include "analysis/totals.h"

void totals_add(struct region_totals *totals, const struct rank_paths *rank,
                const struct call_path *path, bool counts_inclusive)
{
    const struct profile_process *process = &rank->profile->process;
    double inclusive = counts_inclusive ? profile_seconds(process, path->node.ticks) : 0;
    tally_add(&totals->calls, (double)path->node.calls, process->rank);
    tally_add(&totals->inclusive, inclusive, process->rank);
    tally_add(&totals->exclusive, profile_seconds(process, path->exclusive), process->rank);
    totals->untimed += (double)path->node.untimed;
    totals->sent += (double)path->node.sent;
    totals->received += (double)path->node.received;
    totals->is_flagged |= path->node.unended != 0;

    const struct path_count *counts = counts_of(&rank->paths, path);
    for (size_t c = 0; c < rank->paths.counter_count; c++) {
        while (totals->counters.count <= rank->counters[c])
            ARRAY_ADD(totals->counters);
        struct counter_sum *sum = &totals->counters.items[rank->counters[c]];
        sum->inclusive += counts_inclusive ? (double)counts[c].inclusive : 0;
        sum->exclusive += (double)counts[c].exclusive;
        sum->is_measured |= counts[c].is_measured;
    }
}

void totals_finish(struct region_totals *totals)
{
    tally_flush(&totals->calls);
    tally_flush(&totals->inclusive);
    tally_flush(&totals->exclusive);
}

void totals_free(struct region_totals *totals)
{
    ARRAY_FREE(totals->counters);
}
