#include "topics/clusters/gap.h"

#include <math.h>

#define LEAST_TAIL_INDEX 3.0

enum {
    /* For each so many ranks of the smaller group, one stray rank at each edge is passed over. */
    RANKS_FOR_A_STRAY = 16,
    FEWEST_TAIL_POINTS = 8,
    MOST_TAIL_POINTS = 30,
};

struct distance {
    double length;
    size_t point;
};

typedef ARRAY(struct distance) distances_t;

static int compare_falling(const void *a, const void *b)
{
    return ORDER_OF(((const struct distance *)b)->length, ((const struct distance *)a)->length);
}

/* Of a group's points, the farthest first. */
static distances_t distances_from(const double *origin, const struct matrix *points,
                                  const struct partition *groups, size_t group)
{
    distances_t distances = {0};
    for (size_t i = 0; i < points->rows; i++)
        if (groups->group_of[i] == group)
            *ARRAY_ADD(distances) = (struct distance){
                sqrt(squared_distance(row_of(points, i), origin, points->columns)), i};
    ARRAY_SORT(distances, compare_falling);
    return distances;
}

/* How much farther from the origin the far group begins than the near one ends, as a logarithm. */
static double log_gap(const distances_t *near, const distances_t *far, size_t strays)
{
    return fmax(log(far->items[far->count - 1 - strays].length / near->items[strays].length), 0);
}

/* Seen from the far edge of the near group. The logarithms of sorted distances lie apart by
 * exponential amounts, whose mean follows from the points on either side. */
static double log_chance_in_any_noise(const struct matrix *points, const struct partition *groups,
                                      size_t near_group, size_t far_group)
{
    const size_t strays =
        LESSER(groups->sizes[near_group], groups->sizes[far_group]) / RANKS_FOR_A_STRAY;
    distances_t from_far =
        distances_from(row_of(&groups->centres, far_group), points, groups, near_group);
    /* Beside a few ranks, the edge is a quartile, which no stray rank on that side can move. */
    const size_t beyond = GREATER(strays, groups->sizes[near_group] >= 4 * groups->sizes[far_group]
                                              ? groups->sizes[near_group] / 4
                                              : 0);
    const double *edge = row_of(points, from_far.items[beyond].point);
    distances_t near = distances_from(edge, points, groups, near_group);
    distances_t far = distances_from(edge, points, groups, far_group);
    const double mean =
        1 / (LEAST_TAIL_INDEX * (double)far.count) + 1 / (double)(near.count - 1 - beyond);
    const double chance = near.count > 1 ? -log_gap(&near, &far, strays) / mean : 0;
    ARRAY_FREE(from_far);
    ARRAY_FREE(near);
    ARRAY_FREE(far);
    return chance;
}

/* A large group shows how long its own tail is. This is the exact test of a Pareto tail whose index
 * is Hill's estimate from the farthest points. */
static double log_chance_in_own_tail(const struct matrix *points, const struct partition *groups,
                                     size_t larger, size_t smaller)
{
    const size_t used = LESSER(groups->sizes[larger] / 3, MOST_TAIL_POINTS);
    if (used < FEWEST_TAIL_POINTS || groups->sizes[smaller] > used / 2)
        return 0;
    const double *centre = row_of(&groups->centres, larger);
    distances_t near = distances_from(centre, points, groups, larger);
    distances_t far = distances_from(centre, points, groups, smaller);
    double spacings = 0;
    for (size_t i = 0; i < used; i++)
        spacings +=
            (double)(far.count + i + 1) * log(near.items[i].length / near.items[i + 1].length);
    const double gap = (double)far.count * log_gap(&near, &far, 0);
    ARRAY_FREE(near);
    ARRAY_FREE(far);
    return spacings > 0 ? -(double)used * log1p(gap / spacings) : 0;
}

double log_p_of_gap(const struct matrix *points, const struct partition *groups, size_t larger,
                    size_t smaller)
{
    /* A tail would also have spread the smaller group out, which is seen from its own far edge. */
    return fmin(log_chance_in_any_noise(points, groups, larger, smaller) +
                    log_chance_in_any_noise(points, groups, smaller, larger),
                log_chance_in_own_tail(points, groups, larger, smaller));
}
