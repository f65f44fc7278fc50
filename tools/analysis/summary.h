/* Regions over all ranks: one call tree, one flat list, and the time in MPI. Times are seconds. */
#pragma once

#include "analysis/spread.h"
#include "format/profile.h"
#include "support/index.h"

struct counter_sum {
    double inclusive, exclusive;
    bool is_measured;
};

/* A rank's value is the sum over its threads. */
struct region_totals {
    struct tally calls, inclusive, exclusive;
    double sent, received;
    ARRAY(struct counter_sum) counters; /* by the summary's list; may be shorter */
    bool is_flagged;                    /* some call lacked its end */
};

struct flat_region {
    char *name, *group;
    bool is_mpi;
    struct region_totals totals; /* recursion is counted once in the inclusive time */
};

/* The first two nodes are roots: of the ranks' first threads, and of all their others. */
enum {
    FIRST_THREADS,
    OTHER_THREADS,
    ROOT_COUNT
};

struct tree_node {
    size_t parent, region; /* in the tree, and in the flat list */
    struct region_totals totals;
};

struct summary_counter {
    char *name;
    bool is_estimated;
    int64_t ranks, threads; /* that supplied it */
    double total;
};

struct summary {
    ARRAY(struct tree_node) tree; /* parents first */
    ARRAY(struct flat_region) flat;
    ARRAY(struct summary_counter) counters;
    /* Of each rank's first thread */
    struct spread whole, starting_and_ending, in_mpi, outside_mpi;
    /* Between MPI_Init and MPI_Finalize, without pauses */
    struct spread window, useful;
    struct spread paused;
    double thread_time; /* of all threads of all ranks */
    int64_t threads;
    bool has_mpi;
    struct index tree_index, flat_index, counter_index;
};

void summary_add(struct summary *summary, const struct profile *profile);
void summary_finish(struct summary *summary);
void summary_free(struct summary *summary);

/* The POP model. Each is NAN if the run cannot tell. */
struct efficiency {
    double parallel, load_balance, communication;
};

struct efficiency efficiency_of(const struct summary *summary);
