/* The blocks that are held, by address. It lies beside the heap and never calls malloc, so the
 * program's blocks are just as its allocator made them. A forked child finds it empty.
 *
 * Any thread may call, but not from a signal handler that interrupted a call. All keep errno. */
#pragma once

#include "support/compiler.h"

struct heap_account;

struct block {
    uintptr_t address; /* 0 if there is no block */
    size_t size;
    struct heap_account *account;
};

/* Its tables will take no more than `limit` bytes. Later calls do nothing. */
void ledger_open(uint64_t limit);
/* False if there is no room. `replaced` gets a block at the same address, freed unseen; or none. */
bool ledger_put(const struct block *block, struct block *replaced);
/* Removes a block. False if it is not there. */
bool ledger_take(uintptr_t address, struct block *block);
