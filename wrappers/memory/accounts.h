/* Charges blocks to the node and call site that allocated them. All of these keep errno. */
#pragma once

#include "memory/ledger.h"

#define CALL_SITE ((uintptr_t)__builtin_return_address(0))

/* An operator new that is under way. It may get its block from malloc, or from another operator
 * new, or from neither; whichever sees the block first charges it, and clears `site`. */
struct request {
    uintptr_t site;
    size_t size, slack; /* it may ask malloc for that much more */
};

struct caller {
    /* In a wrapper. What comes meanwhile is from the allocator itself, from Perigee, or from a
     * signal handler, and is only passed on. */
    bool is_busy;
    bool was_reached;
    uint32_t until_timed, random;
    struct request request;
    const void *being_deleted; /* already off the books */
    struct heap_thread *heap;
};

extern THREAD_LOCAL struct caller caller;

/* Starts measuring, or records that `hidden_by`, unless it is NULL, prevents that. */
void accounts_start(const char *hidden_by);

/* The start and the ticks of a call of the allocator. Most are not timed, and get 0 for both. */
uint64_t timing_draw(void);
uint64_t timing_since(uint64_t start);

ALWAYS_INLINE uint64_t timing_begin(void)
{
    return UNLIKELY(caller.until_timed-- == 0) ? timing_draw() : 0;
}

ALWAYS_INLINE uint64_t timing_end(uint64_t start)
{
    return UNLIKELY(start) ? timing_since(start) : 0;
}

/* The rest are for a caller that is busy. */
void note_allocated(const void *pointer, size_t size, uintptr_t site, uint64_t ticks);
/* For a block that was taken from the ledger. That comes before the allocator has it back, since
 * another thread may then get its address. */
void note_freed(const struct block *block, uint64_t ticks);
/* Puts such a block in the ledger again. */
void note_kept(const struct block *block);

ALWAYS_INLINE void set_busy(bool is_busy)
{
    IN_ORDER();
    caller.is_busy = is_busy;
    IN_ORDER();
}
