/* Phases, each within those around it, with a flat profile of its own. */
#pragma once

#include "analysis/overview.h"
#include "topics/phases/iterations.h"

#define NO_PHASE SIZE_MAX

struct phase_region {
    size_t region; /* in the flat list */
    struct region_totals totals;
};

/* Its inclusive time is its own exclusive time, its regions' exclusive times, and the inclusive
 * times of the phases whose parent it is. */
struct phase {
    size_t parent, region; /* among the phases, or NO_PHASE; and in the flat list */
    struct region_totals totals;
    double in_mpi; /* seconds over all ranks, with the phases inside it */
    ARRAY(struct phase_region) regions;
    struct iterations iterations;
    struct index index;
};

struct phases {
    ARRAY(struct phase) phases; /* parents first */
    struct index index;
};

static inline const struct phases *phases_of(const struct overview *overview)
{
    return overview->topics[TOPIC_phases];
}

void describe_phases(const void *state, const struct overview *overview, struct document *document);
void check_step_time(struct audit *audit);
