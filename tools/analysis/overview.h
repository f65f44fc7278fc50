/* All that a report shows of a run, gathered in one pass over its ranks. */
#pragma once

#include "analysis/summary.h"
#include "analysis/traffic.h"
#include "analysis/whereabouts.h"
#include "model/run.h"

struct overview {
    struct run *run;
    struct census census;
    struct summary summary;
    struct traffic traffic;
};

/* `most_pairs` is 0 to leave out the traffic, whose call sites may cost a look at the binaries. */
struct overview overview_of(struct run *run, size_t most_pairs);
void overview_free(struct overview *overview);
