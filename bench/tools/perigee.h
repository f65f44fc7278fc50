/* What regions.c needs of a tool, for Perigee. */
#include <perigee.h>

typedef perigee_region_t tool_region;

#define tool_start(counts) \
    (!(counts) || !setenv("PERIGEE_COUNTERS", "perf::TASK-CLOCK,perf::PAGE-FAULTS", 1))
#define TOOL_TAKES_PTHREADS 1
#define tool_create(handle, name) (*(handle) = perigee_region(name, NULL))
#define tool_enter(handle, name) perigee_enter(*(handle))
#define tool_leave(handle, name) perigee_leave(*(handle))
#define tool_begin perigee_begin
#define tool_end perigee_end
