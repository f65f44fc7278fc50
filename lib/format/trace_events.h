/* One thread's events, read a block at a time. Whatever the file holds, times never go back, each
 * enter has its leave, all lies between an ON and an OFF, and communicators are defined. */
#pragma once

#include "format/trace_file.h"

enum event_kind {
    EVENT_ON, /* the trace is on for this thread, until the next EVENT_OFF */
    EVENT_OFF,
    EVENT_ENTER,
    EVENT_LEAVE,
    EVENT_CALL,  /* a whole MPI call */
    EVENT_POLLS, /* a run of polls that found nothing */
    EVENT_FLUSH, /* Perigee wrote the trace */
};

/* Ticks count from the start of the process. */
struct trace_event {
    enum event_kind kind;
    /* An enter is of a call that began earlier. A leave, or the end of an MPI call, is only where
     * the trace loses sight of it. */
    bool is_partial;
    uint32_t node;
    uint64_t tick, end;                       /* the same for an event that takes no time */
    ARRAY(struct trace_operation) operations; /* of a call */
    size_t poll_count;
    struct trace_poll polls[TRACE_MOST_POLLS];
    /* The thread's totals as last read: at `tick` for a call, and at `end` for all. */
    size_t counter_count;
    uint64_t first_counts[IMAGE_MOST_COUNTERS], counts[IMAGE_MOST_COUNTERS];
};

struct event_reader {
    struct trace_event event; /* the latest */

    struct trace_file *file;
    const struct trace_thread *thread;
    size_t next_block;
    struct buffer block;
    const uint8_t *at, *end;
    uint64_t last_request;
    ARRAY(uint32_t) open;
    size_t entered; /* of those, as far as the caller knows */
    bool is_on, is_turning_off;
};

void events_start(struct event_reader *reader, struct trace_file *file,
                  const struct trace_thread *thread);
/* False at the end, or at damage, which the file then tells of. */
bool events_next(struct event_reader *reader);
void events_finish(struct event_reader *reader);
