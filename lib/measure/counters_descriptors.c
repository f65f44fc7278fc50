#include "measure/counters_descriptors.h"

#include "support/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

void hold_low_descriptors(struct held_descriptors *held)
{
    struct rlimit limit;
    held->count = 0;
    held->floor =
        getrlimit(RLIMIT_NOFILE, &limit) ? 0 : (int)LESSER(limit.rlim_cur / 2, HIGH_DESCRIPTOR);
    int number = open("/", O_PATH | O_CLOEXEC);
    for (; number >= 0 && number < held->floor; number = fcntl(number, F_DUPFD_CLOEXEC, 0))
        held->numbers[held->count++] = (int16_t)number;
    if (number >= 0)
        close(number);
    held->floor = GREATER(number, held->floor);
}

static void close_on_exec_if_counter(int number)
{
    static const char wanted[] = "anon_inode:[perf_event]";
    char path[48], target[sizeof wanted] = "";
    snprintf(path, sizeof path, "/proc/thread-self/fd/%d", number);
    if (readlink(path, target, sizeof target - 1) > 0 && text_equal(target, wanted))
        fcntl(number, F_SETFD, FD_CLOEXEC);
}

void release_low_descriptors(const struct held_descriptors *held)
{
    for (int number = held->floor, flags; (flags = fcntl(number, F_GETFD)) >= 0; number++)
        if (!(flags & FD_CLOEXEC))
            close_on_exec_if_counter(number);
    for (size_t i = 0; i < held->count; i++)
        close(held->numbers[i]);
}
