/* What measuring cost a process, by its own estimate, and its times without that. */
#pragma once

#include "format/profile.h"

static inline bool knows_its_cost(const struct profile_process *process)
{
    return process->cost_inside || process->cost_outside || process->cost_untimed;
}

/* The ticks that a node's calls added to its own exclusive time, and to its caller's. */
struct node_cost {
    double own, callers;
    double tracing; /* the part of the second that comes from tracing an MPI call */
};

struct node_cost cost_of(const struct profile_process *process, const struct profile_node *node);
/* The ticks that the first thread spent on tracing its MPI calls, between those calls. */
uint64_t ticks_tracing_calls(const struct profile *profile);

/* Takes the cost off each exclusive time, down to zero at most, and rebuilds the other times of
 * nodes and message sizes from those. Counters stay as they are. */
void compensate(struct profile *profile);
