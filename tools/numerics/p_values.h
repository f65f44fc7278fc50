/* How likely it is that noise alone made a pattern. Results are natural logarithms, since with
 * thousands of ranks the numbers themselves pass the range of a double. */
#pragma once

#include "support/compiler.h"

/* The F test: the chance that a model with `fitted` degrees of freedom, which leaves `left` of
 * them, explains at least this share of the variance of normal noise. */
double log_p_of_f_test(double share, size_t fitted, size_t left);

/* The number of ways to split `a + b` things into groups of those sizes. */
double log_splits(size_t a, size_t b);
