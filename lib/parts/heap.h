/* What --memory measures, in a profile and in a live image. */
#pragma once

#include "format/image.h"

/* One call of the allocator in this many is timed, on average. */
#define HEAP_TIMING_STRIDE 64

/* A process has one of these if libperigee-memory was in it. */
struct profile_heap {
    char *hidden_by; /* the file whose malloc came first, so that nothing was measured; or NULL */
    uint64_t missed; /* allocations that are in no row, for lack of memory */
    uint64_t unfollowed; /* those that are, but count as freed at once, for the same reason */
};

/* The high-water marks of a node. Its ancestors have a row too. */
struct profile_heap_mark {
    uint64_t node;
    uint64_t peak;      /* the most bytes held at once in blocks that it allocated itself */
    uint64_t heap_peak; /* the most that the process held after an allocation in it, or below it */
};

/* What one call site allocated while one node was the innermost. Sizes are those asked for. */
struct profile_allocation {
    uint64_t node;
    int64_t module; /* or -1 */
    uint64_t address;
    uint64_t blocks, bytes;
    uint64_t held_blocks, held; /* at the end */
    uint64_t peak;
    /* The occasions on which `peak` rose: each is another call of the node, or a later moment. */
    uint64_t rises;
    uint64_t first_peak;            /* after the first of them */
    uint64_t first_rise, last_rise; /* ticks from the start */
    uint64_t last_rise_call;        /* counted from 1 */
    uint64_t timed, timed_ticks;    /* of the calls that allocated and freed these blocks */
};

/* ---- In a live image ---- */

enum {
    IMAGE_HEAP = IMAGE_FIRST_OF_heap, /* in a shared block */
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
