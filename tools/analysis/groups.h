/* Regions summed by group. One that is in the groups "a|b" counts in both. */
#pragma once

#include "analysis/summary.h"

typedef ARRAY(size_t) positions_t;

struct group {
    char *name;                  /* empty for the regions that have none */
    struct region_totals totals; /* a region inside another of the group counts once */
    positions_t regions;         /* in the flat list */
};

struct groups {
    ARRAY(struct group) groups; /* by exclusive time, once finished */
    bool overlap;               /* some region is in several */
    ARRAY(positions_t) of_region;
    struct index index;
};

void groups_add(struct groups *groups, const struct summary *summary,
                const struct rank_paths *rank);
void groups_finish(struct groups *groups);
void groups_free(struct groups *groups);
