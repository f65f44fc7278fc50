/* Small facts about this host and its processes. */
#pragma once

#include "support/text.h"

#include <sys/resource.h>
#include <sys/types.h>
#include <time.h>

#define NS_PER_SECOND INT64_C(1000000000)
#define NS_PER_MS INT64_C(1000000)

/* Safe in a signal handler. */
int64_t clock_ns(clockid_t clock);
struct timespec timespec_from_ns(int64_t ns);
int64_t ns_from_timespec(struct timespec time);
/* User and system time. */
uint64_t cpu_us_in(const struct rusage *usage);
/* ISO 8601 in UTC, to the millisecond, of a time since the epoch. */
char *utc_text(int64_t ns);

char *host_name(void);
/* Differs between two boots, hosts or pid namespaces: a pid means something only within one. */
uint64_t pid_space(void);

struct process_status {
    pid_t parent;
    uint64_t birth; /* clock ticks from boot to the fork; with the pid, it names a process */
    bool is_zombie;
};

bool process_status(pid_t pid, struct process_status *status);
/* The strings of /proc/PID/cmdline or /proc/PID/environ. */
strings_t process_strings(pid_t pid, const char *file);

/* The file that standard input was redirected from, or NULL. */
char *standard_input_file(void);

/* Whether the cycle counter runs at one rate and agrees between CPUs, in the kernel's opinion. */
bool cycle_counter_is_trusted(void);
/* Whether a store to a shared mapping of a file under `path` can neither stall nor fault. */
bool file_system_suits_mapping(const char *path);
