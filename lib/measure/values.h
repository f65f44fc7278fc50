/* What a thread has measured of a region so far, for the program itself to read. */
#pragma once

#include "measure/thread.h"

/* Over all the paths that lead to it, open calls included. Recursion counts once. */
struct region_values {
    uint64_t calls, child_calls;
    double inclusive_s, exclusive_s;
    /* In the order of counter_name() */
    uint64_t inclusive[IMAGE_MOST_COUNTERS], exclusive[IMAGE_MOST_COUNTERS];
    uint64_t counted; /* one bit for each counter that the thread has measured */
};

/* Set-up work, with `setup` begun for the thread itself. */
struct region_values region_values(const struct setup *setup, uint32_t region);
