/* k-means. The same points always give the same groups. */
#pragma once

#include "numerics/matrix.h"

/* At most `most` small groups, in which a far point is alone. Points that are no more than that
 * many are a group each. */
struct partition fine_partition(const struct matrix *points, size_t most);

/* Lloyd's algorithm: moves each point to the nearest centre until none moves, or `rounds` times. */
void kmeans_refine(const struct matrix *points, struct partition *partition, size_t rounds);
