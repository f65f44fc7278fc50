/* The records of --memory in a live image. part_heap.h says what their figures mean. */
#pragma once

#include "format/image.h"

enum {
    IMAGE_HEAP = IMAGE_FIRST_OF_HEAP, /* in a shared block */
    IMAGE_HEAP_MARK,
    IMAGE_ALLOCATION,
};

struct image_heap {
    struct image_record record;
    uint64_t missed, unfollowed;
    char hidden_by[256];
};

struct image_heap_mark {
    struct image_record record;
    uint64_t node, peak, heap_peak;
};

struct image_amount {
    uint64_t blocks, bytes;
};

/* Counts only rise. Other threads have their own for what they free, so that the thread that
 * allocates needs no atomic update. */
struct image_allocation {
    struct image_record record;
    uint32_t node, module; /* the second plus one; 0 if it has none */
    uint64_t address;
    struct image_amount made, freed, freed_by_others;
    uint64_t peak, rises, first_peak, first_rise_tick, last_rise_tick, last_rise_call;
    uint64_t timed, timed_ticks;
};
