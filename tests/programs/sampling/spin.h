#pragma once

#include <time.h>

static inline __attribute__((always_inline)) double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Uses so much CPU time, nearly all of it on the line that says so. It reads the clock seldom:
 * on a busy machine that hands over the CPU between the kernel's ticks, where no sample falls. */
#define SPIN(seconds)                                                                     \
    for (double end = cpu_seconds() + (seconds), left; (left = end - cpu_seconds()) > 0;) \
        for (volatile long turn = (long)(left * 2e8) + 200000; turn > 0; turn--)
