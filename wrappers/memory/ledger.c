#include "memory/ledger.h"

#include "measure/map.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    /* Allocators give each thread address ranges of its own, so threads seldom share a shard. */
    RANGE_SHIFT = 20,
    SHARD_BITS = 10,
    FIRST_SLOT_BITS = 7,
    SPINS = 200,
    NAP_NS = 50000,
    MOST_NAPS = 40000,
};

/* A table with linear probing, at most three quarters full. */
struct shard {
    bool is_locked, is_abandoned;
    unsigned bits;
    size_t count;
    struct block *slots;
} __attribute__((aligned(64)));

static struct shard *shards;
static int64_t room;

static void forget_in_child(void)
{
    shards = NULL;
}

void ledger_open(uint64_t limit)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!shards) {
        room = (int64_t)LESSER(limit, INT64_MAX);
        STORE_RELEASE(shards, perigee_core_allocate(sizeof *shards << SHARD_BITS));
    }
    pthread_mutex_unlock(&lock);
}

/* Not on opening: that is inside malloc, whose caller may hold the lock on the fork handlers. */
__attribute__((constructor)) static void prepare_for_fork(void)
{
    pthread_atfork(NULL, NULL, forget_in_child);
}

static size_t hash(uint64_t key, unsigned bits)
{
    return (size_t)(key * 0x9e3779b97f4a7c15 >> (64 - bits));
}

/* The holder may never come back, if its signal handler called exit. So the wait is bounded. */
static NEVER_INLINE bool wait_for(struct shard *shard)
{
    int saved_errno = errno;
    bool is_mine = false;
    for (int tries = 0; !is_mine && !LOAD(shard->is_abandoned); tries++) {
        if (tries > SPINS + MOST_NAPS)
            STORE(shard->is_abandoned, true);
        else if (tries > SPINS) /* the C library's would let the thread be cancelled */
            syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
        is_mine = !LOAD(shard->is_locked) &&
                  !__atomic_exchange_n(&shard->is_locked, true, __ATOMIC_ACQUIRE);
    }
    if (is_mine)
        STORE(shard->is_abandoned, false);
    errno = saved_errno;
    return is_mine;
}

ALWAYS_INLINE struct shard *lock_shard(uintptr_t address)
{
    struct shard *all = LOAD_ACQUIRE(shards);
    if (!all)
        return NULL;
    struct shard *shard = &all[hash(address >> RANGE_SHIFT, SHARD_BITS)];
    bool was_locked = __atomic_exchange_n(&shard->is_locked, true, __ATOMIC_ACQUIRE);
    return LIKELY(!was_locked) || wait_for(shard) ? shard : NULL;
}

static size_t capacity_of(const struct shard *shard)
{
    return shard->slots ? (size_t)1 << shard->bits : 0;
}

/* The slot that has the address, or the empty one where it belongs. */
ALWAYS_INLINE struct block *slot_for(const struct shard *shard, uintptr_t address)
{
    size_t at = hash(address, shard->bits);
    while (shard->slots[at].address && shard->slots[at].address != address)
        at = (at + 1) & (capacity_of(shard) - 1);
    return &shard->slots[at];
}

/* By system call, since MPI libraries hook mmap and munmap with code that allocates. */
static struct block *map_slots(size_t count)
{
    const int64_t size = (int64_t)(count * sizeof(struct block));
    if (LOAD(room) < size)
        return NULL;
    long pages =
        syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1L, 0L);
    if (pages == -1)
        return NULL;
    __atomic_fetch_sub(&room, size, __ATOMIC_RELAXED);
    syscall(SYS_madvise, pages, size, MADV_WIPEONFORK);
    return (struct block *)pages;
}

static NEVER_INLINE bool grow(struct shard *shard)
{
    int saved_errno = errno;
    struct block *old = shard->slots;
    const size_t old_capacity = capacity_of(shard);
    const unsigned bits = old ? shard->bits + 1 : FIRST_SLOT_BITS;
    struct block *slots = map_slots((size_t)1 << bits);
    if (slots) {
        shard->slots = slots;
        shard->bits = bits;
    }
    if (slots && old) {
        for (size_t i = 0; i < old_capacity; i++)
            if (old[i].address)
                *slot_for(shard, old[i].address) = old[i];
        syscall(SYS_munmap, old, old_capacity * sizeof *old);
        __atomic_fetch_add(&room, (int64_t)(old_capacity * sizeof *old), __ATOMIC_RELAXED);
    }
    errno = saved_errno;
    return slots != NULL;
}

bool ledger_put(const struct block *block, struct block *replaced)
{
    replaced->address = 0;
    struct shard *shard = lock_shard(block->address);
    if (!shard)
        return false;
    bool has_room = LIKELY(4 * shard->count < 3 * capacity_of(shard)) || grow(shard);
    if (has_room) {
        struct block *slot = slot_for(shard, block->address);
        *replaced = *slot;
        shard->count += !slot->address;
        *slot = *block;
    }
    STORE_RELEASE(shard->is_locked, false);
    return has_room;
}

/* Moves later blocks up, so that no search stops short at the hole. */
static void close_hole(struct shard *shard, size_t hole)
{
    const size_t mask = capacity_of(shard) - 1;
    for (size_t at = (hole + 1) & mask; shard->slots[at].address; at = (at + 1) & mask) {
        size_t home = hash(shard->slots[at].address, shard->bits);
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            shard->slots[hole] = shard->slots[at];
            hole = at;
        }
    }
    shard->slots[hole].address = 0;
    shard->count--;
}

bool ledger_take(uintptr_t address, struct block *block)
{
    struct shard *shard = lock_shard(address);
    if (!shard)
        return false;
    struct block *slot = shard->count ? slot_for(shard, address) : NULL;
    bool is_there = slot && slot->address;
    if (is_there) {
        *block = *slot;
        close_hole(shard, (size_t)(slot - shard->slots));
    }
    STORE_RELEASE(shard->is_locked, false);
    return is_there;
}
