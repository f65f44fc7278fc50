/* Calls whose end their own thread does not see. An OpenMP worker gets no word when the barrier
 * that ends a region opens, so it ends its calls on arriving, and another thread adds the rest. */
#pragma once

#include "measure/core.h"

struct late_end {
    struct node *node;         /* NULL if the call was not timed */
    uint64_t length, shortest; /* of this call so far, and of those before it */
};

EXPORTED uint64_t perigee_core_ticks(void);
/* As perigee_core_end(). */
EXPORTED void perigee_core_end_for_now(struct thread *thread, uint32_t region,
                                       struct late_end *end);
/* From any thread, while the call's own is kept from entering that node. */
EXPORTED void perigee_core_lengthen(const struct late_end *end, uint64_t ticks);
/* As perigee_core_begin(), but it carries on a call that was counted before. */
EXPORTED void perigee_core_resume(struct thread *thread, uint32_t region);
