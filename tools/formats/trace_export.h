/* What the exports of a trace share. They all stream. */
#pragma once

#include "formats/format.h"
#include "trace/playback.h"

typedef bool trace_writer(struct run *run, struct traced_run *traces,
                          const struct export_request *request, struct error *error);

/* Opens the run's traces for `write`, and says afterwards what they lack. */
bool export_traces(trace_writer *write, struct run *run, const struct export_request *request,
                   struct error *error);

/* All calls from one site in a run of polls, as if they were one. */
struct poll_visit {
    uint32_t path;
    uint64_t calls;
    int64_t ns, end_ns;
};

/* Lays a STEP_POLLS's visits end to end from its start, each as long as its calls took together, so
 * that sums of time stay true. Returns their number. */
size_t poll_visits(const struct traced_run *traces, const struct step *step,
                   struct poll_visit visits[TRACE_MOST_POLLS]);

struct reading {
    uint32_t counter; /* among the run's */
    uint64_t total;
};

/* The counters as read at an enter, a leave, or either end of a call. Returns their number, which
 * is 0 where they were not read. */
size_t readings_at(const struct traced_run *traces, const struct step *step,
                   struct reading readings[IMAGE_MOST_COUNTERS]);
