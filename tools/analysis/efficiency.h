/* The POP model of parallel efficiency, and ratios of counters in useful time. */
#pragma once

#include "analysis/rank_table.h"

/* Below this, the model says to look deeper. */
#define ACCEPTABLE_EFFICIENCY 0.8

/* Each is NAN if the run cannot tell. */
struct efficiency {
    double parallel, load_balance, communication;
    double between_nodes, within_nodes; /* their product is the load balance */
};

/* The first needs no table of ranks, and leaves out the nodes. */
struct efficiency efficiency_of(const struct summary *summary);
struct efficiency efficiency_by_node(const struct summary *summary, const struct rank_table *ranks);

/* The useful time of the ranks on each of the table's nodes. The caller frees them. */
struct spread *useful_by_node(const struct rank_table *ranks);

/* A counter's total outside MPI, where waiting would inflate it. `names` are alternatives,
 * separated by blanks. NAN unless every rank counted one of them. */
double useful_count(const struct summary *summary, const char *names);
