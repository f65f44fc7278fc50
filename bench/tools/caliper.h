/* What regions.c needs of a tool, for Caliper, which has no handles. */
#include <caliper/cali.h>

typedef int tool_region;

#define tool_start(counts) \
    (!(counts) && !setenv("CALI_CONFIG", "runtime-report,output=caliper.txt", 1))
#define TOOL_TAKES_PTHREADS 1
#define tool_create(handle, name) (*(handle) = 0)
#define tool_enter(handle, name) cali_begin_region(name)
#define tool_leave(handle, name) cali_end_region(name)
#define tool_begin cali_begin_region
#define tool_end cali_end_region
