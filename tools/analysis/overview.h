/* All that a report shows of a run, gathered in one pass over its ranks. */
#pragma once

#include "analysis/callers.h"
#include "analysis/event_sums.h"
#include "analysis/groups.h"
#include "analysis/overhead.h"
#include "analysis/phases.h"
#include "analysis/rank_table.h"
#include "analysis/stages.h"
#include "analysis/timeline.h"
#include "analysis/topic.h"
#include "analysis/traffic.h"
#include "analysis/whereabouts.h"
#include "model/run.h"

/* The parts that are gathered only if they are asked for. */
enum overview_part {
    WITH_TRAFFIC = 1 << 0, /* whose call sites may cost a look at the binaries */
    WITH_CALLERS = 1 << 1,
    WITH_GROUPS = 1 << 2,
    WITH_PHASES = 1 << 3,
    WITH_EVENTS = 1 << 4,
    WITH_STAGES = 1 << 5,
    WITH_TIMELINE = 1 << 6,
    WITH_RANKS = 1 << 7,
    WITH_TOPICS = 1 << 8,
    WITH_TRACE = 1 << 9, /* which may take minutes; it needs WITH_TOPICS */
};

struct request {
    struct selection selection;
    unsigned parts;
    bool is_detailed;              /* of the audit */
    size_t depth;                  /* of the call tree; SIZE_MAX for all of it */
    const char *region;            /* whose callers are wanted; NULL for the top regions' */
    size_t most_pairs, most_cells; /* of the traffic, and of the timeline */
};

struct overview {
    struct run *run;
    struct request request;
    /* Of the selected ranks, those that are left out for want of these: */
    rank_set_t lacking_snapshot, lacking_thread, lacking_focus;
    struct census census; /* of the selected ranks, as they ended */
    struct summary summary;
    struct overhead overhead;
    struct traffic traffic;
    call_edges_t edges;
    struct groups groups;
    struct phases phases;
    struct event_sums events;
    struct stages stages;
    struct timeline timeline;
    struct rank_table ranks;
    void *topics[TOPIC_COUNT]; /* the state of each */
};

struct overview overview_of(struct run *run, const struct request *request);
/* False, with the reason, if the run has nothing of what was requested. */
bool overview_check(const struct overview *overview, struct error *error);
void overview_free(struct overview *overview);
