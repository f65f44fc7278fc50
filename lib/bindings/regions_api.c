/* The region and phase calls of <perigee.h>. Each tries the inline path, and otherwise makes a
 * tail call. */
#include <perigee.h>

#include "bindings/forward.h"
#include "bindings/look_up.h"
#include "measure/quick.h"
#include "measure/tree.h"

static bool is_handle(struct thread_state *thread, perigee_region_t region)
{
    if (LIKELY(region == REGION_OTHER || region_numbered(region)))
        return true;
    if (region != REGION_NONE)
        warn_of_misuse(thread, "a region's handle did not come from perigee_region");
    return false;
}

perigee_region_t perigee_region(const char *name, const char *group)
{
    struct thread_state *thread = thread_attach();
    return thread ? look_up(thread, name, group)
                  : FORWARD(perigee_region, REGION_NONE, name, group);
}

/* ---- By handle ---- */

static NEVER_INLINE void enter_slowly(perigee_region_t region)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        FORWARD(perigee_enter, (void)0, region);
    else if (is_handle(thread, region))
        tree_enter(thread, region);
}

void perigee_enter(perigee_region_t region)
{
    if (UNLIKELY(!enter_quickly(perigee_core_thread, region)))
        enter_slowly(region);
}

static NEVER_INLINE void leave_slowly(perigee_region_t region)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        FORWARD(perigee_leave, (void)0, region);
    else if (is_handle(thread, region))
        tree_leave(thread, region);
}

void perigee_leave(perigee_region_t region)
{
    if (UNLIKELY(!leave_quickly(perigee_core_thread, region)))
        leave_slowly(region);
}

/* ---- By name ---- */

static NEVER_INLINE perigee_region_t begin_slowly(const char *name)
{
    if (begin_by_content(perigee_core_thread, name))
        return perigee_core_thread->current->stored.region;
    struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_scope_begin, REGION_NONE, name);
    perigee_region_t region = look_up(thread, name, NULL);
    if (region != REGION_NONE)
        tree_enter(thread, region);
    return region;
}

void perigee_begin(const char *name)
{
    if (UNLIKELY(!begin_quickly(perigee_core_thread, name)))
        begin_slowly(name);
}

perigee_region_t perigee_scope_begin(const char *name)
{
    struct thread *thread = perigee_core_thread;
    return LIKELY(begin_quickly(thread, name)) ? thread->current->stored.region
                                               : begin_slowly(name);
}

static NEVER_INLINE void end_slowly(const char *name)
{
    struct thread_state *thread = thread_attach();
    if (!thread) {
        FORWARD(perigee_end, (void)0, name);
        return;
    }
    perigee_region_t region = look_up(thread, name, NULL);
    if (region != REGION_NONE)
        tree_leave(thread, region);
}

void perigee_end(const char *name)
{
    if (UNLIKELY(!end_quickly(perigee_core_thread, name)))
        end_slowly(name);
}

/* ---- Phases ---- */

void perigee_phase_begin(const char *name)
{
    struct thread_state *thread = thread_attach();
    if (thread)
        perigee_enter(look_up_phase(thread, name, NULL));
    else
        FORWARD(perigee_phase_begin, (void)0, name);
}

void perigee_phase_begin_iteration(const char *name, int64_t iteration)
{
    struct thread_state *thread = thread_attach();
    if (!thread) {
        FORWARD(perigee_phase_begin_iteration, (void)0, name, iteration);
        return;
    }
    perigee_region_t region = look_up_phase(thread, name, NULL);
    if (region != REGION_NONE)
        tree_enter_iteration(thread, region, iteration);
}

void perigee_phase_end(const char *name)
{
    perigee_end(name);
}
