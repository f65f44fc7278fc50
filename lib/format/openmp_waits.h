/* What a thread can wait for. Each is a region, whose name the command knows too. */
#pragma once

#define REGION_GROUP "OpenMP"
#define WAIT_GROUP "OpenMP wait"

#define WAITS(X)                   \
    X(START, "OpenMP start")       \
    X(END, "OpenMP end barrier")   \
    X(BARRIER, "OpenMP barrier")   \
    X(TASKS, "OpenMP taskwait")    \
    X(CRITICAL, "OpenMP critical") \
    X(LOCK, "OpenMP lock")         \
    X(ATOMIC, "OpenMP atomic")     \
    X(ORDERED, "OpenMP ordered")

enum wait {
    WAIT_NONE,
#define X(kind, name) WAIT_##kind,
    WAITS(X)
#undef X
    WAIT_COUNT,
    WAIT_FIRST_FOR_A_TURN = WAIT_CRITICAL, /* those before it are for other threads' work */
};

static inline const char *wait_name(enum wait wait)
{
#define X(kind, name) name,
    static const char *const names[] = {"", WAITS(X)};
#undef X
    return names[wait];
}
