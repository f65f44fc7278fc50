/* The event and snapshot calls of <perigee.h>. */
#include <perigee.h>

#include "bindings/forward.h"
#include "bindings/look_up.h"
#include "measure/events.h"
#include "measure/snapshot.h"

/* False if this thread is not recorded. */
static bool add(const char *name, enum event_kind kind, double value)
{
    struct thread_state *thread = thread_attach();
    uint32_t number = thread ? look_up(thread, name, NULL) : REGION_NONE;
    if (number >= REGION_FIRST_USER)
        event_add(thread, number, kind, value);
    return thread != NULL;
}

void perigee_event(const char *name, double value)
{
    if (!add(name, ATOMIC_EVENT, value))
        FORWARD(perigee_event, (void)0, name, value);
}

void perigee_context_event(const char *name, double value)
{
    if (!add(name, CONTEXT_EVENT, value))
        FORWARD(perigee_context_event, (void)0, name, value);
}

void perigee_snapshot(const char *name)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        FORWARD(perigee_snapshot, (void)0, name);
    else if (name && *name)
        snapshot_take(thread, name);
    else
        warn_of_misuse(thread, "a snapshot has no name");
}
