/* The ranks' timelines on one grid, which starts with the earliest of them. What a rank did in one
 * of its own intervals is taken to be spread evenly over it. Times are seconds. */
#pragma once

#include "analysis/spread.h"
#include "format/profile.h"
#include "support/index.h"

enum {
    TIMELINE_MOST_CELLS = 64
};

/* Sums are over the ranks that were running. */
struct timeline_cell {
    double from, to;
    double rank_time; /* that their timelines cover, which is the base of every share */
    double in_mpi, mpi_calls, sent, received;
    struct spread mpi_share; /* of each rank's part of the cell */
    struct spread resident;  /* bytes, at the end of that part */
};

/* A rank keeps only the top few regions of an interval, so these are lower bounds. */
struct timeline_region {
    char *name; /* with iterations merged */
    bool is_mpi;
    double total;
    double *exclusive, *calls; /* for each cell */
};

struct timeline {
    ARRAY(struct timeline_cell) cells;
    ARRAY(struct timeline_region) regions; /* by their totals, once finished */
    double step;                           /* the length of each cell but the last */
    int64_t start_ns;                      /* since the epoch */
    char *first_host;
    int64_t first_mpi_start_ns; /* when MPI_Init ended on a rank there, by that host's clock */
    /* The grid depends on all ranks, so their intervals are kept until then, in a compact form. */
    ARRAY(struct rank_timeline) ranks;
    struct index index;
};

struct rank_timeline {
    int64_t rank, start_ns;
    double length;
    size_t interval_count, part_count;
    struct kept_interval *intervals;
    struct kept_part *parts;
};

/* Takes the profile's timeline up to `until` seconds from its start. */
void timeline_add(struct timeline *timeline, const struct profile *profile, double until);
/* Makes at most `most` cells of a round length, and no finer than the ranks measured. */
void timeline_finish(struct timeline *timeline, size_t most);
void timeline_free(struct timeline *timeline);
