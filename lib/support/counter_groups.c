#include "support/counter_groups.h"

#include <stdio.h>

bool counter_find(const char *name, struct counter *counter, struct error *error)
{
    char qualified[1024];
    snprintf(qualified, sizeof qualified, "%s%s", name,
             perf_event_lacks_kernel_mode(name) ? ":k=1" : "");
    *counter = (struct counter){.name = name, .scope = SCOPE_THREAD};
    if (papi_find_event(qualified, &counter->papi, &counter->scope, error))
        return true;
    counter->is_without_papi = perf_event_find(qualified, &counter->perf);
    return counter->is_without_papi;
}

/* The kernel's software events are kept apart, so that they are exact whatever the others are. */
static bool have_one_source(const struct counter *a, const struct counter *b)
{
    if (a->is_without_papi != b->is_without_papi)
        return false;
    return a->is_without_papi ? perf_event_is_software(&a->perf) == perf_event_is_software(&b->perf)
                              : a->papi.component == b->papi.component;
}

static bool open_for(const struct counter *counter, bool may_multiplex, struct counter_group *group,
                     struct error *error)
{
    *group = (struct counter_group){.is_estimated = may_multiplex};
    if (!counter->is_without_papi)
        return papi_open(counter->papi.component, &group->is_estimated, &group->event_set, error);
    group->is_estimated = may_multiplex && !perf_event_is_software(&counter->perf);
    group->perf = perf_group_create(group->is_estimated);
    return group->perf || fail(error, "out of memory");
}

static bool add(const struct counter_group *group, const struct counter *counter,
                struct error *error)
{
    return group->perf ? perf_group_add(group->perf, &counter->perf, error)
                       : papi_add(group->event_set, counter->papi, error);
}

static void close_group(const struct counter_group *group)
{
    if (group->perf)
        perf_group_close(group->perf);
    else
        papi_close(group->event_set);
}

/* The kernel has one answer for an event that is invalid and for one too many, so the event is
 * tried alone. */
static void explain_refusal(const struct counter *counter, bool is_multiplexed, struct error *error)
{
    struct counter_group alone;
    if (!open_for(counter, is_multiplexed, &alone, error))
        return;
    if (add(&alone, counter, error))
        fail(error, "it does not fit beside the events before it; ask for fewer%s",
             is_multiplexed ? "" : ", or set PERIGEE_MULTIPLEX=on");
    close_group(&alone);
}

static void refuse_all(const struct counter_request *request, uint64_t members, const char *reason)
{
    for (int i = 0; i < MOST_COUNTERS; i++)
        if (members >> i & 1)
            request->refuse(request->list[i].name, reason);
}

/* `members` are of one source. */
static bool start_group(const struct counter_request *request, uint64_t members,
                        struct counter_group *group)
{
    struct error error;
    if (!open_for(&request->list[__builtin_ctzll(members)], request->may_multiplex, group,
                  &error)) {
        refuse_all(request, members, error.text);
        return false;
    }
    for (uint8_t i = 0; i < MOST_COUNTERS; i++) {
        if (!(members >> i & 1))
            continue;
        if (add(group, &request->list[i], &error)) {
            group->counters[group->count++] = i;
            continue;
        }
        if (group->count)
            explain_refusal(&request->list[i], group->is_estimated, &error);
        request->refuse(request->list[i].name, error.text);
        members &= ~(UINT64_C(1) << i);
    }
    if (group->count && (group->perf ? perf_group_start(group->perf, &error)
                                     : papi_start(group->event_set, &error)))
        return true;
    refuse_all(request, members, error.text);
    close_group(group);
    return false;
}

uint32_t counter_groups_start(const struct counter_request *request,
                              struct counter_group groups[MOST_COUNTER_GROUPS])
{
    uint32_t count = 0;
    for (uint64_t waiting = request->chosen, members; waiting; waiting &= ~members) {
        const struct counter *first = &request->list[__builtin_ctzll(waiting)];
        members = 0;
        for (int i = 0; i < MOST_COUNTERS; i++)
            if (waiting >> i & 1 && have_one_source(first, &request->list[i]))
                members |= UINT64_C(1) << i;
        if (count < MOST_COUNTER_GROUPS)
            count += start_group(request, members, &groups[count]);
        else
            refuse_all(request, members, "too many components are in use");
    }
    return count;
}

void counter_groups_stop(const struct counter_group *groups, uint32_t count)
{
    bool has_used_papi = false;
    for (uint32_t g = 0; g < count; g++) {
        has_used_papi |= !groups[g].perf;
        close_group(&groups[g]);
    }
    if (has_used_papi)
        papi_forget_thread();
}
