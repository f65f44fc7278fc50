#include "measure/map.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum {
    CACHE_LINE = 64,
    POOL_SIZE = 64 << 10,
    FIRST_SLOT_COUNT = 16
};

void *private_pages(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    /* Before Linux 4.14 this fails, and only the fork handler protects a child. */
    madvise(pages, size, MADV_WIPEONFORK);
    return pages;
}

static struct pool {
    pthread_mutex_t lock;
    char *pages;
    size_t left;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

void private_memory_forget(void)
{
    pool = (struct pool){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static void *take_from_pool(size_t size)
{
    pthread_mutex_lock(&pool.lock);
    if (size > pool.left) {
        pool.pages = private_pages(POOL_SIZE);
        pool.left = pool.pages ? POOL_SIZE : 0;
    }
    pool.left -= pool.pages ? size : 0;
    void *memory = pool.pages ? pool.pages + pool.left : NULL;
    pthread_mutex_unlock(&pool.lock);
    return memory;
}

void *perigee_core_allocate(size_t size)
{
    int saved_errno = errno;
    size = (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    void *memory = size > POOL_SIZE / 4 ? private_pages(size) : take_from_pool(size);
    /* Take the page faults now, rather than in someone's region. */
    if (memory)
        memset(memory, 0, size);
    errno = saved_errno;
    return memory;
}

static void put(struct map_table *table, const struct map_slot *entry)
{
    size_t at = map_hash(entry->first, entry->second);
    while (table->slots[at & table->mask].value)
        at++;
    struct map_slot *slot = &table->slots[at & table->mask];
    slot->first = entry->first;
    slot->second = entry->second;
    STORE_RELEASE(slot->value, entry->value);
}

static bool grow(struct map *map)
{
    const struct map_table *old = map->table;
    size_t count = old ? 2 * (old->mask + 1) : FIRST_SLOT_COUNT;
    struct map_table *table = perigee_core_allocate(sizeof *table + count * sizeof *table->slots);
    if (!table)
        return false;
    table->mask = count - 1;
    for (size_t i = 0; old && i <= old->mask; i++)
        if (old->slots[i].value)
            put(table, &old->slots[i]);
    STORE_RELEASE(map->table, table);
    return true;
}

bool perigee_core_map_add(struct map *map, uint64_t first, uint64_t second, void *value)
{
    if ((!map->table || 3 * map->count > map->table->mask) && !grow(map))
        return false;
    put(map->table, &(struct map_slot){first, second, value});
    map->count++;
    return true;
}

void perigee_core_map_clear(struct map *map)
{
    if (map->count)
        memset(map->table->slots, 0, (map->table->mask + 1) * sizeof *map->table->slots);
    map->count = 0;
}
