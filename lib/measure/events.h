/* Events: statistics of the values that a thread gives a name. The name is a region's. */
#pragma once

#include "measure/thread.h"

enum event_kind {
    ATOMIC_EVENT,
    CONTEXT_EVENT, /* kept apart for each node of the call tree */
};

/* `name` is the number of a user's region. */
void event_add(struct thread_state *thread, uint32_t name, enum event_kind kind, double value);
/* All that the thread has given the name, in any context. Set-up work. */
struct moments event_values(const struct thread_state *thread, uint32_t name);
