/* What --memory measures, as a profile has it. heap_records.h has the live image's side. */
#pragma once

#include "support/compiler.h"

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

/* Members of struct profile */
#define HEAP_TABLES                             \
    ARRAY(struct profile_heap) heap;            \
    ARRAY(struct profile_heap_mark) heap_marks; \
    ARRAY(struct profile_allocation) allocations;
