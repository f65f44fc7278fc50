/* Events by name, counted in groups. PAPI counts them, or the kernel where PAPI lacks a generic
 * one. papi_load() must have succeeded. */
#pragma once

#include "support/papi.h"
#include "support/perf_events.h"

#define MOST_COUNTERS PERF_GROUP_MOST_EVENTS
#define MOST_COUNTER_GROUPS 8

struct counter {
    const char *name;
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
void counter_group_close(const struct counter_group *group);

ALWAYS_INLINE bool counter_group_read(const struct counter_group *group, long long *readings)
{
    return group->perf ? perf_group_read(group->perf, readings)
                       : papi_read(group->event_set, readings) == 0;
}
