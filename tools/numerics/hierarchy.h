/* Hierarchical clustering, by average linkage. */
#pragma once

#include "numerics/matrix.h"

/* As a row of SciPy's linkage: with n leaves, merge i makes the branch numbered n + i. */
struct merge {
    size_t left, right;
    double distance;
    size_t leaves, points; /* below it */
};

typedef ARRAY(struct merge) merges_t;

/* The leaves are groups, each of which counts as all its points, lying at its centre. */
merges_t hierarchy_of(const struct partition *leaves);
