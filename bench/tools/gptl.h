/* What regions.c needs of a tool, for GPTL: on the cycle counter. */
#include <gptl.h>

typedef int tool_region;

static inline int count_event(const char *name)
{
    int code;
    return GPTLevent_name_to_code(name, &code) == 0 && GPTLsetoption(code, 1) == 0;
}

static inline int tool_start(int counts)
{
    return GPTLsetutr(GPTLnanotime) == 0 &&
           (!counts || (count_event("perf::TASK-CLOCK") && count_event("perf::PAGE-FAULTS"))) &&
           GPTLinitialize() == 0;
}

/* Its usual build knows only OpenMP threads. */
#define TOOL_TAKES_PTHREADS 0
#define tool_create(handle, name) GPTLinit_handle(name, handle)
#define tool_enter(handle, name) GPTLstart_handle(name, handle)
#define tool_leave(handle, name) GPTLstop_handle(name, handle)
#define tool_begin GPTLstart
#define tool_end GPTLstop
