/* Points in space, one to a row, and their division into groups. */
#pragma once

#include "support/memory.h"

struct matrix {
    size_t rows, columns;
    double *cells; /* the owner frees them */
};

/* No group is empty. */
struct partition {
    size_t count;
    size_t *group_of;      /* for each point */
    size_t *sizes;         /* for each group */
    struct matrix centres; /* a row for each group */
};

/* All zeros. */
struct matrix matrix_of(size_t rows, size_t columns);

static inline double *row_of(const struct matrix *matrix, size_t row)
{
    return matrix->cells + row * matrix->columns;
}

double dot_product(const double *a, const double *b, size_t length);
double squared_distance(const double *a, const double *b, size_t length);
/* to += factor * from */
void add_scaled(double *to, const double *from, double factor, size_t length);
/* The columns in falling order of their magnitude in `row`. The caller frees them. */
size_t *columns_by_magnitude(const double *row, size_t length);

/* Groups the points by their labels, which are below `limit`. Groups are numbered in the order of
 * their first points. */
struct partition partition_of(const struct matrix *points, const size_t *labels, size_t limit);
void partition_free(struct partition *partition);
