/* What TAU's interface knows of a region beyond what the recorder does. */
#pragma once

#include <Profile/PerigeeCalls.h>

#include "bindings/forward.h"
#include "bindings/look_up.h"

/* A handle holds a region's number. With this bit, which no number has, its upper half holds an
 * iteration. So the inline path can take its lower half for a number, and finds no node if it is
 * anything else. */
#define HANDLE_IS_ITERATION (UINT32_C(1) << 31)

ALWAYS_INLINE void *handle_of(uint32_t region)
{
    return (void *)(uintptr_t)region;
}

ALWAYS_INLINE uint32_t handle_key(const void *handle)
{
    return (uint32_t)(uintptr_t)handle;
}

ALWAYS_INLINE uint32_t handle_region(const void *handle)
{
    return handle_key(handle) & ~HANDLE_IS_ITERATION;
}

/* A name may be that of a timer and of an event. */
struct tau_entry {
    struct region *region;
    bool is_timer, is_event, has_no_context;
    const char *name, *type;
    TauGroup_t mask;
};

/* NULL if the region has none. */
struct tau_entry *tau_entry_numbered(uint32_t region);
/* Also makes one for a region that has none, and warns of a handle that is no region's. */
struct tau_entry *tau_entry_of(struct thread_state *thread, const void *handle);

/* Brackets set-up work that changes entries, masks, or any table beside them. */
void tau_change_begin(struct setup *setup, struct thread_state *thread);
void tau_change_end(struct setup *setup);

/* Within such a change: turns a timer on or off, as its mask and the enabled bits say. */
void tau_apply_mask(struct tau_entry *timer);

/* A number that the thread keeps under `key`, at first 0. NULL if there is no memory. */
int64_t *tau_thread_count(struct thread_state *thread, uint64_t key);
