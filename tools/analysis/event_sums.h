/* Events over all threads and ranks. */
#pragma once

#include "format/profile.h"
#include "support/index.h"

struct event_values {
    struct moments moments;
    int64_t ranks, min_rank, max_rank, latest_rank;
};

struct event_context {
    char *path; /* with iterations merged */
    struct event_values values;
};

struct event_sum {
    char *name;
    struct event_values values; /* all of them, with or without a context */
    ARRAY(struct event_context) contexts;
    struct index index;
};

/* Once finished, events and their contexts are in order of their counts. */
struct event_sums {
    ARRAY(struct event_sum) events;
    struct index index;
};

void event_sums_add(struct event_sums *sums, const struct profile *profile);
void event_sums_finish(struct event_sums *sums);
void event_sums_free(struct event_sums *sums);
