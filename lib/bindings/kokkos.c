/* The Kokkos Tools hooks, which Kokkos looks up in the library that KOKKOS_TOOLS_LIBS names. */
#include <perigee.h>

#include "bindings/look_up.h"
#include "bindings/stacked.h"
#include "support/sanitizers.h"

#define GROUP "Kokkos"

/* A label is a mangled type if the program gave none. */
static perigee_region_t region_of(const char *construct, const char *label)
{
    size_t length = label ? strnlen(label, REGION_NAME_LIMIT) : 0;
    char name[strlen(construct) + 1 + length + 1], *end = stpcpy(name, construct);
    if (length)
        *(char *)mempcpy(stpcpy(end, " "), label, length) = '\0';
    mark_initialised(name, sizeof name);
    return perigee_region(name, GROUP);
}

#define CONSTRUCT(hook)                                                                  \
    EXPORTED void kokkosp_begin_##hook(const char *label, uint32_t device, uint64_t *id) \
    {                                                                                    \
        (void)device;                                                                    \
        *id = region_of("Kokkos::" #hook, label);                                        \
        mark_initialised(id, sizeof *id);                                                \
        perigee_enter((perigee_region_t)*id);                                            \
    }                                                                                    \
    EXPORTED void kokkosp_end_##hook(uint64_t id)                                        \
    {                                                                                    \
        perigee_leave((perigee_region_t)id);                                             \
    }

CONSTRUCT(parallel_for)
CONSTRUCT(parallel_reduce)
CONSTRUCT(parallel_scan)
CONSTRUCT(fence)

EXPORTED void kokkosp_push_profile_region(const char *name)
{
    struct thread_state *thread = thread_attach();
    if (thread)
        stacked_begin(look_up_phase(thread, name && *name ? name : "(unnamed)", GROUP));
}

EXPORTED void kokkosp_pop_profile_region(void)
{
    stacked_end();
}

struct memory_space {
    char name[64];
};

EXPORTED void kokkosp_begin_deep_copy(struct memory_space to_space, const char *to_label,
                                      const void *to, struct memory_space from_space,
                                      const char *from_label, const void *from, uint64_t bytes)
{
    (void)to_space, (void)to, (void)from_space, (void)from_label, (void)from;
    stacked_begin(region_of("Kokkos::deep_copy", to_label));
    perigee_context_event("Kokkos::deep_copy bytes", (double)bytes);
}

EXPORTED void kokkosp_end_deep_copy(void)
{
    stacked_end();
}

/* Kokkos would otherwise fence before and after each hook. That is the first of its settings. */
EXPORTED void kokkosp_request_tool_settings(uint32_t count, bool *requires_global_fencing)
{
    if (count)
        *requires_global_fencing = false;
}
