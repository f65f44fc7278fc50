/* A run cut at its snapshots. A stage is what each rank did from its previous snapshot, or its
 * start, up to one. Ranks' snapshots are matched by name and occurrence. Times are seconds. */
#pragma once

#include "analysis/overview.h"

/* Sums over ranks and threads. */
struct stage_region {
    size_t region; /* in the flat list */
    double calls, untimed, exclusive;
};

struct stage {
    char *name;        /* of the snapshot; NULL for the stage from the last one to the end */
    size_t occurrence; /* of that name, from 1 */
    bool is_repeated;  /* the name has other occurrences */
    struct spread at;  /* on the clock, from the start of each rank that took it */
    struct spread elapsed, in_mpi; /* of the first thread, with the start and end of MPI */
    double thread_time, sent, received;
    ARRAY(struct stage_region) regions; /* by exclusive time, once finished */
    struct index index;
};

struct stages {
    ARRAY(struct stage) stages; /* in order of time, once finished */
    struct index index;
};

static inline const struct stages *stages_of(const struct overview *overview)
{
    return overview->topics[TOPIC_snapshots];
}

void describe_snapshots(const void *state, const struct overview *overview,
                        struct document *document);
