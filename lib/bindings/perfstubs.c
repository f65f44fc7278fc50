/* The tool's side of PerfStubs: the calls that measure. A handle is a region's number. */
#include <perigee.h>

#include "bindings/forward.h"
#include "bindings/stacked.h"
#include "measure/events.h"
#include "measure/regions.h"

#define GROUP "PerfStubs"

/* PerfStubs takes this for the sign that there is a tool. Threads start by themselves, and the
 * profile is written at the end of the process, so the next two have nothing to add. */
EXPORTED void ps_tool_initialize(void)
{
    thread_attach();
}

EXPORTED void ps_tool_register_thread(void)
{
}

EXPORTED void ps_tool_finalize(void)
{
}

EXPORTED void ps_tool_pause_measurement(void)
{
    perigee_pause();
}

EXPORTED void ps_tool_resume_measurement(void)
{
    perigee_resume();
}

EXPORTED void ps_tool_dump_data(void)
{
    perigee_snapshot("dump");
}

EXPORTED void ps_tool_set_metadata(const char *name, const char *value)
{
    perigee_metadata(name, value);
}

/* ---- Timers ---- */

EXPORTED void *ps_tool_timer_create(const char *name)
{
    return (void *)(uintptr_t)perigee_region(name, GROUP);
}

EXPORTED void ps_tool_timer_start(void *timer)
{
    stacked_begin((perigee_region_t)(uintptr_t)timer);
}

EXPORTED void ps_tool_timer_stop(void *timer)
{
    perigee_leave((perigee_region_t)(uintptr_t)timer);
}

EXPORTED void ps_tool_start_string(const char *name)
{
    stacked_begin(perigee_region(name, GROUP));
}

EXPORTED void ps_tool_stop_string(const char *name)
{
    perigee_end(name);
}

EXPORTED void ps_tool_stop_current(void)
{
    if (!stacked_end())
        FORWARD(ps_tool_stop_current, (void)0);
}

EXPORTED void ps_tool_dynamic_phase_start(const char *prefix, int iteration)
{
    perigee_region(prefix, GROUP);
    perigee_phase_begin_iteration(prefix, iteration);
}

EXPORTED void ps_tool_dynamic_phase_stop(const char *prefix, int iteration)
{
    (void)iteration;
    perigee_phase_end(prefix);
}

/* ---- Counters, which are Perigee's events ---- */

EXPORTED void *ps_tool_create_counter(const char *name)
{
    return (void *)(uintptr_t)perigee_region(name, NULL);
}

EXPORTED void ps_tool_sample_counter(void *counter, double value)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        FORWARD(ps_tool_sample_counter, (void)0, counter, value);
    else if (region_numbered((uint32_t)(uintptr_t)counter))
        event_add(thread, (uint32_t)(uintptr_t)counter, ATOMIC_EVENT, value);
}

EXPORTED void ps_tool_set_parameter(const char *name, int64_t value)
{
    perigee_context_event(name, (double)value);
}
