/* TAU's calls about the run: its metadata and snapshots, and who the caller is. */
#include "bindings/metadata_api.h"
#include "bindings/tau_registry.h"
#include "measure/values.h"
#include "measure/warn.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    LONGEST_KEY = 1024
};

#define DECLINED "%s is not honoured: %s"

void perigee_tau_decline(const char *call, const char *instead)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_tau_decline, (void)0, call, instead);
    struct setup setup;
    setup_begin(&setup, thread);
    warn(DECLINED, call, instead);
    setup_end(&setup);
}

/* ---- Nodes, contexts and threads ---- */

int perigee_tau_place(enum perigee_tau_place which)
{
    const struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_tau_place, -1, which);
    if (which == PERIGEE_TAU_NODE)
        return LOAD(image_header->rank);
    return which == PERIGEE_TAU_THREAD ? (int)thread->cursor.thread : 0;
}

void perigee_tau_set_place(enum perigee_tau_place which, int number)
{
    /* Programs say that they are node 0 before MPI_Init tells them better. */
    if (number == perigee_tau_place(which) || (which == PERIGEE_TAU_NODE && number == 0))
        return;
    if (which == PERIGEE_TAU_NODE)
        perigee_tau_decline("TAU_PROFILE_SET_NODE", "a process is known by its rank");
    else if (which == PERIGEE_TAU_CONTEXT)
        perigee_tau_decline("TAU_PROFILE_SET_CONTEXT", "every process is context 0");
    else
        perigee_tau_decline("TAU_PROFILE_SET_THREAD", "threads are numbered as they first call");
}

void Tau_set_node(int node)
{
    perigee_tau_set_place(PERIGEE_TAU_NODE, node);
}

void perigee_tau_register_fork(void)
{
    /* The child has no record to warn in. */
    static bool has_told;
    if (__atomic_exchange_n(&has_told, true, __ATOMIC_RELAXED))
        return;
    int saved_errno = errno;
    char text[128];
    snprintf(text, sizeof text, DECLINED, "TAU_REGISTER_FORK", "a forked child is not measured");
    tell(text);
    errno = saved_errno;
}

/* ---- Metadata and snapshots ---- */

void Tau_metadata(const char *name, const char *value)
{
    if (!metadata_set_first(name, value))
        FORWARD(Tau_metadata, (void)0, name, value);
}

void perigee_tau_iteration_metadata(const char *name, int iteration, const char *value)
{
    char key[LONGEST_KEY];
    snprintf(key, sizeof key, "%.900s_|_%d", name ? name : "", iteration);
    Tau_metadata(name ? key : NULL, value);
}

/* The innermost open phase if one is wanted and there is one, else the innermost timer, or NULL. */
static const struct region *context_of(const struct thread_state *thread, bool wants_phase)
{
    const struct region *innermost = NULL;
    for (const struct node *node = thread->core.current; node; node = node->parent) {
        const struct region *region = region_numbered(node->stored.region);
        if (region && (!wants_phase || LOAD(region->kind) == REGION_KIND_PHASE))
            return region;
        innermost = innermost ? innermost : region;
    }
    return innermost;
}

void perigee_tau_context_metadata(const char *name, const char *value, int of_phase)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_tau_context_metadata, (void)0, name, value, of_phase);
    const struct region *context = context_of(thread, of_phase);
    if (!name || !context)
        return Tau_metadata(name, value);
    char key[LONGEST_KEY];
    struct setup setup;
    setup_begin(&setup, thread);
    snprintf(key, sizeof key, "%.450s in call %" PRIu64 " of %.450s", name,
             region_values(&setup, context->number).calls, context->name);
    setup_end(&setup);
    Tau_metadata(key, value);
}

void perigee_tau_numbered_snapshot(const char *name, int number)
{
    char whole[LONGEST_KEY];
    snprintf(whole, sizeof whole, "%.900s %d", name ? name : "", number);
    perigee_snapshot(name ? whole : NULL);
}
