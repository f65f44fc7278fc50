/* Which regions are measured: the filter, which holds for good, and switches, which may change. */
#pragma once

#include "measure/regions.h"
#include "measure/thread.h"
#include "metadata/terms.h"

/* A region is off while it has any of these. */
enum off_reason {
    OFF_BY_GROUP = 1,
    OFF_BY_MASK = 2, /* a binding's own rule, such as TAU's masks */
};

void selection_note_omission(struct thread_state *thread, struct region *region);

/* Whether a call that begins now is measured. If not, the profile will say so. */
static inline bool selection_wants(struct thread_state *thread, struct region *region)
{
    if (LIKELY(!region->is_excluded && !LOAD(region->off_reasons)))
        return true;
    if (LOAD(region->omission) == OMISSION_NONE)
        selection_note_omission(thread, region);
    return false;
}

/* The rest is set-up work. */

/* Reads the settings. A relative path is from `directory`. */
void selection_start(const char *directory);
/* The run's filter, which does not change after that. */
const struct filter *selection_filter(void);
/* Adds the patterns, and the groups to skip, that have matched no region. It takes no lock. */
void selection_list_unmatched(terms_t *terms);
void selection_switch_group(const char *name, bool is_on);
void selection_switch_region(struct region *region, enum off_reason reason, bool is_on);

/* With the regions locked: for a new one, and for one whose group has changed. */
void selection_admit(struct region *region);
void selection_regroup(struct region *region);
