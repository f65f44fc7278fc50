/* The ranks' timelines on one grid, which starts with the earliest of them. What a rank did in one
 * of its own intervals is taken to be spread evenly over it. Times are seconds. */
#pragma once

#include "analysis/overview.h"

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

static inline const struct timeline *timeline_of(const struct overview *overview)
{
    return overview->topics[TOPIC_timeline];
}

void describe_timeline(const void *state, const struct overview *overview,
                       struct document *document);

/* The cells from the first that has no start of MPI in it, to the last that has no end. */
struct cell_span {
    size_t first, count;
};

struct cell_span steady_span(const struct timeline *timeline);
