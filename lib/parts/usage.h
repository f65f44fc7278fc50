/* What the kernel knows of each thread. A thread has one row at most. */
#pragma once

#include "format/image.h"

/* Not every kernel tells all of these. */
enum usage_part {
    USAGE_TIMES = 1,
    USAGE_SWITCHES = 2,
    USAGE_MIGRATIONS = 4,
    USAGE_FAULTS = 8,
};

/* The kernel's account of a thread, from its creation, or for the first from the start. */
struct profile_usage {
    uint64_t thread;
    uint64_t known;                  /* of enum usage_part */
    uint64_t cpu_us, delay_us;       /* running; and ready to run, but waiting for a CPU */
    uint64_t voluntary, involuntary; /* context switches */
    uint64_t migrations, minor_faults, major_faults;
};

/* ---- In a live image ---- */

#define IMAGE_USAGE IMAGE_FIRST_OF_usage /* in a thread's blocks */

struct image_usage {
    struct image_record record;
    int64_t id; /* the kernel's, while the thread runs; then 0 */
    uint64_t known, cpu_ns, delay_ns, voluntary, involuntary, migrations, minor_faults,
        major_faults;
};
