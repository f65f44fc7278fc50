/* What TAU's text and XML formats share: a thread's timers, events and metadata. */
#pragma once

#include "formats/format.h"
#include "formats/input.h"

struct tau_source {
    struct import *import;
    int64_t rank, thread;
    strings_t unmeasured; /* metrics that Perigee's export filled with zeros */
    bool is_absent;       /* the same, for the whole rank */
    bool has_only_mean_sizes;
};

/* Refuses numbers that are out of range. A context's threads come after those of the one before. */
bool tau_source_set(struct tau_source *source, int64_t node, int64_t context, int64_t thread);
bool tau_is_time(const char *metric);

/* Takes a <metadata> element. Its terms go into the record if `is_for_record`. */
bool tau_take_metadata(struct tau_source *source, xmlNode *metadata, bool is_for_record,
                       struct error *error);

/* A timer, or a call path, in one metric. */
struct tau_row {
    const char *name, *groups;
    double calls, exclusive, inclusive;
};

typedef ARRAY(struct tau_row) tau_rows_t;

/* `counter` is NULL for the time, in microseconds, which brings the calls and the samples too. */
void tau_take_timers(const struct tau_source *source, const tau_rows_t *rows, const char *counter);

/* In the order of the files. */
enum tau_event_number {
    TAU_COUNT,
    TAU_MAX,
    TAU_MIN,
    TAU_MEAN,
    TAU_SQUARES,
    TAU_EVENT_NUMBERS,
};

/* Messages to peers are kept for the end alone. False if the count is out of range. */
bool tau_take_event(const struct tau_source *source, const char *name, const double *numbers,
                    bool is_end);

/* Reads exactly `count` numbers that white space separates. The error has no line. */
bool tau_parse_numbers(const char *text, double *numbers, size_t count, struct error *error);
/* Whether they are all finite, as a timer's must be; else as above. */
bool tau_check_finite(const double *numbers, size_t count, struct error *error);
