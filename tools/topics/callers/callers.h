/* Who calls whom, from the call tree. Times are seconds, summed over ranks and threads. */
#pragma once

#include "analysis/overview.h"

/* The two times differ only under recursion, where each counts no moment twice. */
struct call_edge {
    size_t caller, callee; /* in the flat list; the caller is NO_REGION at the top level */
    double calls, untimed;
    /* Of the calls that were not inside the callee already. Over a region's callers, these add up
     * to its inclusive time. */
    double of_callee;
    /* Less the time in which the caller was entered again. Over a region's callees, these add up to
     * its inclusive time less its exclusive time. */
    double of_caller;
    bool is_recursive; /* some of the calls were inside the callee */
};

typedef ARRAY(struct call_edge) call_edges_t;

static inline const call_edges_t *call_edges_of(const struct overview *overview)
{
    return overview->topics[TOPIC_callers];
}
