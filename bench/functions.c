/* The cost of an instrumented function, against two reads of the clock. Build it with
 * -finstrument-functions -finstrument-functions-exclude-file-list=timing.h, which keeps the floor
 * free of hooks, and run it with a filter that excludes `excluded`. */
#include "timing.h"

#define EMPTY_FUNCTION(name)                         \
    static __attribute__((noinline)) void name(void) \
    {                                                \
        __asm__ volatile("");                        \
    }                                                \
    static long call_##name(void)                    \
    {                                                \
        for (int i = 0; i < BLOCK; i++)              \
            name();                                  \
        return BLOCK;                                \
    }

EMPTY_FUNCTION(measured)
EMPTY_FUNCTION(excluded)

int main(void)
{
    compare("function", call_measured, two_clock_reads);
    compare("function_excluded", call_excluded, two_clock_reads);
    return EXIT_SUCCESS;
}
