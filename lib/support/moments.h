/* The count, range, mean and spread of a series of values, kept by Welford's method: a sum of
 * squares would lose the spread of large values that lie close together. */
#pragma once

#include "support/compiler.h"

#include <math.h>

/* All zeros is empty. */
struct moments {
    uint64_t count;
    double min, max, mean;
    double deviations; /* the sum of the squared distances from the mean */
};

static inline void moments_merge(struct moments *sum, const struct moments *more)
{
    if (!sum->count || !more->count) {
        *sum = sum->count ? *sum : *more;
        return;
    }
    double before = (double)sum->count, added = (double)more->count;
    double distance = more->mean - sum->mean, share = added / (before + added);
    sum->min = LESSER(sum->min, more->min);
    sum->max = GREATER(sum->max, more->max);
    sum->mean = isfinite(distance) ? sum->mean + distance * share
                                   : sum->mean * (1 - share) + more->mean * share;
    sum->deviations += more->deviations + distance * distance * before * share;
    sum->count += more->count;
}

static inline void moments_add(struct moments *sum, double value)
{
    moments_merge(sum, &(struct moments){1, value, value, value, 0});
}

/* Of the population. */
static inline double moments_stddev(const struct moments *values)
{
    return values->count ? sqrt(values->deviations / (double)values->count) : 0;
}

static inline double moments_sum_of_squares(const struct moments *values)
{
    return values->deviations + (double)values->count * values->mean * values->mean;
}
