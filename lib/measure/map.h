/* The recorder's private memory, and a hash table in it.
 *
 * It does not come from malloc, which may be the caller, and a forked child sees it as zeros.
 * It is never freed, so that a reader interrupted by a signal holds no dangling pointer. */
#pragma once

#include "support/compiler.h"

/* Zeroed and aligned to a cache line; NULL if there is none. Keeps errno. */
EXPORTED void *perigee_core_allocate(size_t size);

/* A buffer that only grows, and loses its contents when it does. */
struct scratch {
    void *bytes;
    size_t size;
};

static inline void *scratch_reserve(struct scratch *scratch, size_t size)
{
    if (UNLIKELY(size > scratch->size)) {
        void *bytes = perigee_core_allocate(2 * size);
        if (!bytes)
            return NULL;
        *scratch = (struct scratch){bytes, 2 * size};
    }
    return scratch->bytes;
}

struct map_slot {
    uint64_t first, second;
    void *value; /* NULL in an empty slot */
};

struct map_table {
    size_t mask;
    struct map_slot slots[];
};

/* From two words to a pointer; all zeros is empty. One thread at a time may add to it, while any
 * number read. */
struct map {
    struct map_table *table;
    size_t count;
};

ALWAYS_INLINE size_t map_hash(uint64_t first, uint64_t second)
{
    return (size_t)(((first + (second << 40) + second) * 0x9e3779b97f4a7c15) >> 36);
}

ALWAYS_INLINE void *map_find(const struct map *map, uint64_t first, uint64_t second)
{
    const struct map_table *table = LOAD_ACQUIRE(map->table);
    for (size_t at = map_hash(first, second); table; at++) {
        const struct map_slot *slot = &table->slots[at & table->mask];
        void *value = LOAD_ACQUIRE(slot->value);
        if (!value || LIKELY(slot->first == first && slot->second == second))
            return value;
    }
    return NULL;
}

/* The key must be new. False if there is no memory. */
EXPORTED bool perigee_core_map_add(struct map *map, uint64_t first, uint64_t second, void *value);
/* Only for a map that no other thread reads. */
EXPORTED void perigee_core_map_clear(struct map *map);

/* Pages of such memory, straight from the kernel. */
void *private_pages(size_t size);
/* In a forked child that will allocate: another thread of its parent may have been doing so. */
void private_memory_forget(void);
