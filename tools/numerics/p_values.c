#include "numerics/p_values.h"

#include <math.h>

static double log_beta(double a, double b)
{
    return lgamma(a) + lgamma(b) - lgamma(a + b);
}

/* The regularised incomplete beta function, by its series x^a (1-x)^b / (a B(a,b)) times
 * 2F1(a+b, 1; a+1; x). Below the mean, a / (a+b), each term is less than the one before. */
static double log_lower_tail(double x, double a, double b)
{
    double sum = 1, term = 1;
    for (size_t n = 0; term > 1e-14 * sum; n++) {
        term *= x * (a + b + (double)n) / (a + 1 + (double)n);
        sum += term;
    }
    return a * log(x) + b * log1p(-x) - log(a) - log_beta(a, b) + log(sum);
}

double log_p_of_f_test(double share, size_t fitted, size_t left)
{
    if (!left || !fitted || !(share > 0))
        return 0;
    if (share >= 1)
        return -INFINITY;
    double a = (double)left / 2, b = (double)fitted / 2;
    if (1 - share < a / (a + b))
        return log_lower_tail(1 - share, a, b);
    return log1p(-exp(log_lower_tail(share, b, a)));
}

double log_splits(size_t a, size_t b)
{
    double choices = -log((double)(a + b + 1)) - log_beta((double)a + 1, (double)b + 1);
    return a == b ? choices - M_LN2 : choices;
}
