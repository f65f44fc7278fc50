/* Objects of one size that threads borrow without a lock. They do not come from malloc, which may
 * be the caller, and are never freed. */
#pragma once

#include "measure/map.h"

/* The first member of such an object. */
struct pooled {
    struct pooled *next;
    bool is_taken;
};

static inline bool pool_try(struct pooled *item)
{
    return !LOAD(item->is_taken) && !__atomic_exchange_n(&item->is_taken, true, __ATOMIC_ACQUIRE);
}

/* NULL if there is no memory. */
static inline void *pool_take(struct pooled **pool, size_t size)
{
    for (struct pooled *item = LOAD_ACQUIRE(*pool); item; item = item->next)
        if (pool_try(item))
            return item;
    struct pooled *item = perigee_core_allocate(size);
    if (!item)
        return NULL;
    *item = (struct pooled){LOAD_ACQUIRE(*pool), true};
    while (!__atomic_compare_exchange_n(pool, &item->next, item, true, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
        continue;
    return item;
}

static inline void pool_return(struct pooled *item)
{
    STORE_RELEASE(item->is_taken, false);
}
