/* What regions.c needs of a tool, for TAU. bench/run turns its throttling off. */
#define PROFILING_ON
#include <TAU.h>

typedef void *tool_region;

static inline int tool_start(int counts)
{
    TAU_PROFILE_SET_NODE(0);
    return !counts;
}

#define TOOL_TAKES_PTHREADS 1
#define tool_create(handle, name) TAU_PROFILER_CREATE(*(handle), name, "", TAU_USER)
#define tool_enter(handle, name) TAU_PROFILER_START(*(handle))
#define tool_leave(handle, name) TAU_PROFILER_STOP(*(handle))
#define tool_begin TAU_START
#define tool_end TAU_STOP
