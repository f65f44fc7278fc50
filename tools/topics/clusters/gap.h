/* Whether noise could have left the gap between two groups. A machine's noise is not normal: it is
 * skewed, and has a long tail in which a few ranks lie far out. So these tests go by the order of
 * distances, and take the tail to be as long as a Pareto one of index 3. */
#pragma once

#include "numerics/matrix.h"

/* As a natural logarithm. The groups must have different centres. */
double log_p_of_gap(const struct matrix *points, const struct partition *groups, size_t larger,
                    size_t smaller);
