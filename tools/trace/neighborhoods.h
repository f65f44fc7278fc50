/* Matching neighbourhood collectives. A member needs those that it receives from. MPI may also make
 * it wait for those that it sends to, as it may any send. */
#pragma once

#include "trace/signals.h"

/* One member's part in one such collective. */
struct exchange {
    const struct traced_run *traces; /* NULL if there is none */
    const struct traced_process *process;
    uint32_t communicator; /* its number in the process */
    uint64_t turn;
    bool is_certain; /* that it cannot end before all its sources have come */
};

void exchange_begin(struct signals *signals, const struct exchange *exchange, struct moment moment);
/* Where to wait for a neighbour that it needs; NULL if there is none. */
waiters_t *exchange_hindrance(struct signals *signals, const struct exchange *exchange);
/* Fills in the link, unless that is NULL, for a call that has waited since `from_ns`. */
void exchange_end(struct signals *signals, const struct exchange *exchange, int64_t from_ns,
                  struct link *link);
