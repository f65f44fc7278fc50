/* The accounts that libperigee-memory keeps in the live image. Like core.h, this is private. */
#pragma once

#include "measure/core.h"
#include "parts/heap.h"

/* These two lie in the image. What follows `stored` means something only to this process. */
struct heap_mark {
    struct image_heap_mark stored;
    uint64_t held, freed_by_others; /* the first does not take off the second */
};

struct heap_account {
    struct image_allocation stored;
    struct heap_mark *mark;
    const struct image_thread *owner;
};

/* A thread that has ended leaves this to a later one. */
struct heap_thread {
    struct map accounts; /* (node, return address) to struct heap_account */
    struct map marks;    /* by node */
    int64_t unreported;  /* bytes that it has not yet added to the process's sum */
    bool is_full;
};

struct heap_process {
    struct image_heap *stored;
    uint64_t memory_limit;
    uint64_t moment_ticks; /* rises that are closer than this, in one call, are one occasion */
};

/* All but the last two do set-up work, and take the thread from perigee_core_observer(). */

/* Says in the image that allocations are measured, or which file prevents it. NULL without memory.
 */
EXPORTED const struct heap_process *perigee_core_heap_start(struct thread *thread,
                                                            const char *hidden_by);
/* Once for each thread. NULL without memory. */
EXPORTED struct heap_thread *perigee_core_heap_thread(struct thread *thread);
/* Adds the account of a call site in the current node to the thread's map. One with no `mark` is of
 * Perigee's own code. Past the memory limit it has no site, or is NULL. */
EXPORTED struct heap_account *perigee_core_heap_account(struct thread *thread,
                                                        struct heap_thread *heap, uintptr_t site);
EXPORTED bool perigee_core_heap_is_paused(void);
EXPORTED uint64_t perigee_core_heap_clock(void);
