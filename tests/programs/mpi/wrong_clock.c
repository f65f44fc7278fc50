/* Preloaded, it gives rank 1 the clocks of another machine: CLOCK_ERROR is their offset in seconds,
 * their drift, and the size in seconds of a wobble that no straight line can follow. */
#define _GNU_SOURCE
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long double seconds_on(clockid_t clock)
{
    struct timespec now;
    syscall(SYS_clock_gettime, clock, &now);
    return (long double)now.tv_sec + (long double)now.tv_nsec / 1e9L;
}

static int wrong_time(clockid_t clock, struct timespec *time)
{
    static long double start;
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    char *rest = getenv("CLOCK_ERROR");
    if (!rank || !rest || strcmp(rank, "1") != 0 ||
        (clock != CLOCK_MONOTONIC && clock != CLOCK_REALTIME))
        return (int)syscall(SYS_clock_gettime, clock, time);
    double offset = strtod(rest, &rest), drift = strtod(rest, &rest), wobble = strtod(rest, &rest);
    long double steady = seconds_on(CLOCK_MONOTONIC);
    start = start ? start : steady;
    long double now = (clock == CLOCK_MONOTONIC ? steady : seconds_on(clock)) + offset +
                      drift * (steady - start) + wobble * sinl(20 * (steady - start));
    *time = (struct timespec){(time_t)now, (long)((now - floorl(now)) * 1e9L)};
    return 0;
}

__typeof__(clock_gettime) clock_gettime __attribute__((alias("wrong_time")));
