/* Events by name, counted in groups. PAPI counts them, or the kernel where PAPI lacks a generic
 * one. papi_load() must have succeeded. */
#pragma once

#include "support/papi.h"
#include "support/perf_events.h"

#include <pthread.h>

#define MOST_COUNTERS PERF_GROUP_MOST_EVENTS
#define MOST_COUNTER_GROUPS 8

struct counter {
    const char *name;
    enum event_scope scope;
    bool is_without_papi; /* which of these two holds it */
    struct papi_event papi;
    struct perf_event perf;
};

/* That an event is found does not mean that it can be counted: only starting it tells. */
bool counter_find(const char *name, struct counter *counter, struct error *error);

/* The events of one source, which are read together. They count the thread that started them. */
struct counter_group {
    struct perf_group *perf; /* NULL if PAPI counts */
    int event_set;
    bool is_estimated;
    uint32_t count;
    uint8_t counters[MOST_COUNTERS]; /* their places in the list */
};

struct counter_request {
    const struct counter *list;
    uint64_t chosen; /* one bit for each place in the list */
    bool may_multiplex;
    void (*refuse)(const char *name, const char *reason);
};

/* Starts what can be counted at once, and refuses the rest. Returns the number of groups. */
uint32_t counter_groups_start(const struct counter_request *request,
                              struct counter_group groups[MOST_COUNTER_GROUPS]);
/* Ends all that the calling thread counts. */
void counter_groups_stop(const struct counter_group *groups, uint32_t count);

/* `errno_place` is the calling thread's errno, which changes. */
ALWAYS_INLINE bool counter_group_read(const struct counter_group *group, long long *readings,
                                      int *errno_place)
{
    if (group->perf)
        return perf_group_read(group->perf, readings);
    /* PAPI calls read(), where a thread could be cancelled that the program thinks safe. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    /* When it multiplexes, it hides a failed read and gives the old values again. */
    *errno_place = 0;
    bool was_read =
        papi_read(group->event_set, readings) == 0 && !(group->is_estimated && *errno_place);
    pthread_setcancelstate(cancel_state, NULL);
    return was_read;
}
