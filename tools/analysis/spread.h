/* How a value is spread over the ranks that have it. */
#pragma once

#include "support/compiler.h"

struct spread {
    double sum, min, max;
    int64_t ranks, min_rank, max_rank;
};

static inline void spread_add(struct spread *spread, double value, int64_t rank)
{
    if (!spread->ranks || value < spread->min) {
        spread->min = value;
        spread->min_rank = rank;
    }
    if (!spread->ranks || value > spread->max) {
        spread->max = value;
        spread->max_rank = rank;
    }
    spread->sum += value;
    spread->ranks++;
}

static inline double spread_mean(const struct spread *spread)
{
    return spread->ranks ? spread->sum / (double)spread->ranks : 0;
}

/* A sum within one rank, on its way into a spread. */
struct tally {
    struct spread spread;
    double pending;
    int64_t pending_rank; /* plus one; 0 if nothing is pending */
};

static inline void tally_flush(struct tally *tally)
{
    if (tally->pending_rank)
        spread_add(&tally->spread, tally->pending, tally->pending_rank - 1);
    tally->pending = 0;
    tally->pending_rank = 0;
}

/* A rank's values must come together. */
static inline void tally_add(struct tally *tally, double value, int64_t rank)
{
    if (tally->pending_rank != rank + 1)
        tally_flush(tally);
    tally->pending += value;
    tally->pending_rank = rank + 1;
}
