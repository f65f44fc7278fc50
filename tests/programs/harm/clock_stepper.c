/* Preloaded, this sets the wall clock back by a day each time it is read. */
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now)
{
    static time_t lost;
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_REALTIME)
        now->tv_sec -= __atomic_add_fetch(&lost, 86400, __ATOMIC_RELAXED);
    return result;
}
