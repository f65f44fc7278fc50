/* How a process changed over time. */
#pragma once

#include "format/image.h"

/* Each interval begins where the one before it ends, and the first at the start. */
struct profile_interval {
    uint64_t ms;                /* its length */
    uint64_t mpi_ms, mpi_calls; /* of the first thread */
    uint64_t sent, received;    /* by all threads */
    uint64_t resident_kib;      /* at its end; 0 if not measured */
};

/* One of the few regions in which the first thread spent most of an interval. */
struct profile_interval_region {
    uint64_t interval, region;
    uint64_t calls, ms; /* begun in the interval; exclusive time in it */
};

/* ---- In a live image ---- */

#define IMAGE_TIMELINE IMAGE_FIRST_OF_timeline /* in shared blocks */

#define IMAGE_MOST_INTERVALS 64
#define IMAGE_INTERVAL_REGIONS 5

/* See struct profile_interval. */
struct image_interval {
    uint64_t end_tick, mpi_ticks, mpi_calls, sent, received, resident_kib;
    struct image_interval_region {
        uint64_t region, calls, ticks;
    } regions[IMAGE_INTERVAL_REGIONS]; /* the longest first; unused ones have no ticks */
};

/* There are two of these, overwritten in turn. The higher revision counts; 0 is being written. */
struct image_timeline {
    struct image_record record;
    uint64_t revision, count;
    struct image_interval intervals[IMAGE_MOST_INTERVALS];
};
