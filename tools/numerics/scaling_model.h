/* Time as a function of the size p: a sum of a few terms, chosen by cross-validation. No term and
 * no coefficient is negative, so neither is any time. docs/scaling.md has the method. */
#pragma once

#include "support/compiler.h"

/* A model with a greater error is marked as a poor fit. */
#define POOR_FIT_ERROR 0.2

enum {
    MODEL_MOST_TERMS = 3
};

/* p to the `power`, times log2(p) if `has_log`. */
struct model_term {
    const char *text; /* as it follows a coefficient */
    double power;
    bool has_log;
};

struct model {
    size_t count;
    const struct model_term *terms[MODEL_MOST_TERMS];
    double coefficients[MODEL_MOST_TERMS]; /* seconds */
    double error; /* relative, root mean square, in predicting each size from the others */
};

struct model_point {
    double size, seconds;
};

static inline bool is_poor_fit(const struct model *model)
{
    return model->error > POOR_FIT_ERROR;
}

/* Needs at least two points, in rising order of size. Sizes are distinct, and at least 1. */
struct model model_fit(const struct model_point *points, size_t count);
double model_at(const struct model *model, double size);
/* As "1 + 9/p", in seconds. The caller frees it. */
char *model_text(const struct model *model);
