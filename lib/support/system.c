#include "support/system.h"

#include "support/files.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/utsname.h>

int64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return ns_from_timespec(now);
}

uint64_t cpu_us_in(const struct rusage *usage)
{
    return (uint64_t)((usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1000000 +
                      usage->ru_utime.tv_usec + usage->ru_stime.tv_usec);
}

int64_t ns_from_timespec(struct timespec time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

struct timespec timespec_from_ns(int64_t ns)
{
    return (struct timespec){.tv_sec = ns / NS_PER_SECOND, .tv_nsec = ns % NS_PER_SECOND};
}

static int64_t days_in_year(int64_t year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 366 : 365;
}

/* gmtime_r would read the time-zone file and fix the zone before the program has chosen one. */
char *utc_text(int64_t ns)
{
    int64_t ms = GREATER(ns, 0) / NS_PER_MS, seconds = ms / 1000, day = seconds / 86400;
    int year = 1970, month = 0;
    for (; day >= days_in_year(year); year++)
        day -= days_in_year(year);
    const int64_t lengths[] = {31, days_in_year(year) - 337, 31, 30, 31, 30, 31, 31, 30, 31, 30};
    for (; month < 11 && day >= lengths[month]; month++)
        day -= lengths[month];
    return text_format("%04d-%02d-%02dT%02d:%02d:%02d.%03dZ", year, month + 1, (int)day + 1,
                       (int)(seconds / 3600 % 24), (int)(seconds / 60 % 60), (int)(seconds % 60),
                       (int)(ms % 1000));
}

char *host_name(void)
{
    struct utsname names;
    return text_copy(uname(&names) == 0 && *names.nodename ? names.nodename : "localhost");
}

uint64_t pid_space(void)
{
    static uint64_t known;
    if (LOAD(known))
        return LOAD(known);
    AUTO_FREE char *boot = file_text("/proc/sys/kernel/random/boot_id");
    AUTO_FREE char *namespace = link_target("/proc/self/ns/pid");
    AUTO_FREE char *host = host_name();
    AUTO_FREE char *all =
        text_format("%s %s %s", boot ? boot : "", namespace ? namespace : "", host);
    STORE(known, hash_text(all));
    return LOAD(known);
}

bool process_status(pid_t pid, struct process_status *status)
{
    /* Fields of proc(5), counted from the one after the name, which may hold any character. */
    enum {
        STATE = 0,
        PARENT = 1,
        THREADS = 17,
        START_TIME = 19
    };
    AUTO_FREE char *line = file_text("/proc/%d/stat", (int)pid);
    const char *name_end = line ? strrchr(line, ')') : NULL;
    strings_t fields = text_split(name_end ? name_end + 1 : NULL, " ");
    uint64_t parent = 0;
    bool is_known = fields.count > START_TIME && parse_unsigned(fields.items[PARENT], &parent) &&
                    parse_unsigned(fields.items[START_TIME], &status->birth);
    status->parent = (pid_t)parent;
    status->is_zombie =
        is_known && *fields.items[STATE] == 'Z' && text_equal(fields.items[THREADS], "1");
    strings_free(&fields);
    return is_known;
}

strings_t process_strings(pid_t pid, const char *file)
{
    AUTO_FREE char *path = text_format("/proc/%d/%s", (int)pid, file);
    struct buffer contents = {0};
    struct error ignored;
    strings_t strings = {0};
    if (file_read(path, 64 << 20, &contents, &ignored))
        for (size_t at = 0; at < contents.length; at += strlen(contents.bytes + at) + 1)
            strings_add(&strings, contents.bytes + at);
    free(contents.bytes);
    return strings;
}

char *standard_input_file(void)
{
    AUTO_FREE char *path = link_target("/proc/self/fd/0");
    bool is_file = path && path[0] == '/' && !text_ends_with(path, " (deleted)") &&
                   (!text_starts_with(path, "/dev/") || text_starts_with(path, "/dev/shm/"));
    return is_file ? text_copy(path) : NULL;
}

bool cycle_counter_is_trusted(void)
{
    static const char directory[] = "/sys/devices/system/clocksource/clocksource0";
    AUTO_FREE char *current = file_text("%s/current_clocksource", directory);
    if (!current)
        return false;
    if (text_is_one_of(current, "tsc arch_sys_counter"))
        return true;
    /* A guest may prefer its hypervisor's clock. The kernel withdraws a TSC that it distrusts. */
    AUTO_FREE char *available = file_text("%s/available_clocksource", directory);
    return text_equal(current, "kvm-clock") && available && text_is_one_of("tsc", available);
}

bool file_system_suits_mapping(const char *path)
{
    /* Only those that write in place: on Btrfs or ZFS a store needs new space, so that a full disk
     * would raise SIGBUS however much was reserved. An overlay lies on one of the others. */
    struct statfs status;
    if (statfs(path, &status))
        return false;
    switch (status.f_type) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case TMPFS_MAGIC:
    case OVERLAYFS_SUPER_MAGIC:
        return true;
    default:
        return false;
    }
}
