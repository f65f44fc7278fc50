/* Sums over call paths and ranks, of which every view of regions is made. Times are seconds. */
#pragma once

#include "analysis/spread.h"
#include "model/paths.h"

#define NO_REGION SIZE_MAX

/* One rank's call paths, with iterations merged, while it is being added. */
struct rank_paths {
    const struct profile *profile;
    struct call_paths paths;
    size_t *regions; /* for each path, its place in the summary's flat list; NO_REGION for a root */
    size_t *counters; /* for each of the profile's, its place in the summary's list */
};

struct counter_sum {
    double inclusive, exclusive;
    bool is_measured;
};

/* A rank's value is the sum over its threads. */
struct region_totals {
    struct tally calls, inclusive, exclusive;
    double untimed; /* of the calls, those after it was throttled */
    double sent, received;
    ARRAY(struct counter_sum) counters; /* by the summary's list; may be shorter */
    bool is_flagged;                    /* some call lacked its end */
};

/* `counts_inclusive` is false for a path inside another that the same totals have. */
void totals_add(struct region_totals *totals, const struct rank_paths *rank,
                const struct call_path *path, bool counts_inclusive);
void totals_finish(struct region_totals *totals);
void totals_free(struct region_totals *totals);
