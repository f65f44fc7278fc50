/* Preloaded, it gives any machine three hardware counters, under the real PAPI and the real kernel.
 * Every hardware event counts the thread's page faults, except that multiplexed ones count what
 * hardware_pass_time() is told. These variables change the machine:
 *   HARDWARE_LOG=FILE     the type and config of each event that is opened are added to FILE
 *   HARDWARE_PARANOID=N   the user has no privilege, and perf_event_paranoid is N
 *   HARDWARE_FAULT=hybrid the thread spends half its time on a core that lacks the counters
 *   HARDWARE_FAULT=taken  others hold all the counters but one */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

enum {
    COUNTERS = 3,
    TURN_US = 4000,
    MOST_DESCRIPTORS = 4096
};

static struct event {
    int members; /* of the group that it leads; 0 if the descriptor is no hardware event */
    int leader;
    bool is_multiplexed, has_group_format;
} events[MOST_DESCRIPTORS];

static uint64_t enabled_us, running_us, count;

/* Multiplexed events have every second turn. */
void hardware_pass_time(int microseconds, int events_each)
{
    for (; microseconds--; enabled_us++) {
        if (enabled_us / TURN_US % 2 == 0) {
            running_us++;
            count += (uint64_t)events_each;
        }
    }
}

static bool has_fault(const char *name)
{
    const char *fault = getenv("HARDWARE_FAULT");
    return fault && strcmp(fault, name) == 0;
}

static long kernel(long number, const long *arguments)
{
    static __typeof__(syscall) *next;
    if (!next)
        next = NEXT(syscall);
    return next(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                arguments[5]);
}

static long open_event(struct perf_event_attr attributes, int leader, long flags)
{
    const char *log_name = getenv("HARDWARE_LOG");
    FILE *log = log_name ? fopen(log_name, "a") : NULL;
    if (log) {
        fprintf(log, "%u %llu\n", attributes.type, attributes.config);
        fclose(log);
    }
    bool is_hardware = attributes.type != PERF_TYPE_SOFTWARE;
    if (is_hardware && leader >= 0 && events[leader].members == COUNTERS) {
        errno = EINVAL;
        return -1;
    }
    if (is_hardware) {
        attributes.type = PERF_TYPE_SOFTWARE;
        attributes.config = PERF_COUNT_SW_PAGE_FAULTS;
        attributes.exclude_kernel = true;
    }
    long descriptor =
        kernel(SYS_perf_event_open, (long[6]){(long)&attributes, 0, -1, leader, flags});
    if (descriptor >= 0 && is_hardware) {
        events[descriptor] = (struct event){
            .leader = leader < 0 ? (int)descriptor : leader,
            .is_multiplexed = leader < 0 && !attributes.pinned,
            .has_group_format = attributes.read_format & PERF_FORMAT_GROUP,
        };
        events[events[descriptor].leader].members++;
    }
    return descriptor;
}

/* Turns what the kernel gave into what this machine would give. */
static long amend_reading(int descriptor, uint64_t *words, long length)
{
    enum {
        ENABLED = 1,
        RUNNING = 2,
        FIRST_IN_GROUP = 3
    };
    if (length <= 0 || descriptor >= MOST_DESCRIPTORS || !events[descriptor].members)
        return length;
    const struct event *event = &events[descriptor];
    if (event->is_multiplexed) {
        words[event->has_group_format ? FIRST_IN_GROUP : 0] = count;
        words[ENABLED] = enabled_us;
        words[RUNNING] = running_us;
    } else if (has_fault("hybrid")) {
        words[RUNNING] /= 2;
    } else if (has_fault("taken") && event->members > 1) {
        return 0;
    }
    return length;
}

ssize_t read(int descriptor, void *buffer, size_t size)
{
    static __typeof__(read) *next;
    if (!next)
        next = NEXT(read);
    return amend_reading(descriptor, buffer, next(descriptor, buffer, size));
}

int close(int descriptor)
{
    if (descriptor >= 0 && descriptor < MOST_DESCRIPTORS && events[descriptor].leader) {
        events[events[descriptor].leader].members--;
        events[descriptor] = (struct event){0};
    }
    return (int)kernel(SYS_close, (long[6]){descriptor});
}

long syscall(long number, ...)
{
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_perf_event_open)
        return open_event(*(struct perf_event_attr *)words[0], (int)words[3], words[4]);
    if (number == SYS_read)
        return amend_reading((int)words[0], (uint64_t *)words[1], kernel(number, words));
    if (number == SYS_capget && getenv("HARDWARE_PARANOID")) {
        memset((void *)words[1], 0, 2 * sizeof(struct __user_cap_data_struct));
        return 0;
    }
    return kernel(number, words);
}

uid_t getuid(void)
{
    return getenv("HARDWARE_PARANOID") ? 1000 : NEXT(getuid)();
}

FILE *fopen(const char *path, const char *mode)
{
    char *level = getenv("HARDWARE_PARANOID");
    if (level && strcmp(path, "/proc/sys/kernel/perf_event_paranoid") == 0)
        return fmemopen(level, strlen(level), mode);
    static char socket_pmu_type[] = "11";
    if (strcmp(path, "/sys/bus/event_source/devices/amd_l3/type") == 0)
        return fmemopen(socket_pmu_type, strlen(socket_pmu_type), mode);
    return NEXT(fopen)(path, mode);
}
