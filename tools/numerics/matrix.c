#include "numerics/matrix.h"

#include <math.h>

struct matrix matrix_of(size_t rows, size_t columns)
{
    return (struct matrix){rows, columns, allocate(rows * columns, sizeof(double))};
}

double dot_product(const double *a, const double *b, size_t length)
{
    double sum = 0;
    for (size_t i = 0; i < length; i++)
        sum += a[i] * b[i];
    return sum;
}

/* k-means spends its time here. With two sums, an addition need not wait for the one before. */
double squared_distance(const double *a, const double *b, size_t length)
{
    double even = 0, odd = 0;
    size_t i = 0;
    for (; i + 1 < length; i += 2) {
        even += (a[i] - b[i]) * (a[i] - b[i]);
        odd += (a[i + 1] - b[i + 1]) * (a[i + 1] - b[i + 1]);
    }
    if (i < length)
        even += (a[i] - b[i]) * (a[i] - b[i]);
    return even + odd;
}

void add_scaled(double *to, const double *from, double factor, size_t length)
{
    for (size_t i = 0; i < length; i++)
        to[i] += factor * from[i];
}

static int compare_magnitudes(const void *left, const void *right, void *context)
{
    const double *row = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = ORDER_OF(fabs(row[b]), fabs(row[a]));
    return order ? order : ORDER_OF(a, b);
}

size_t *columns_by_magnitude(const double *row, size_t length)
{
    size_t *order = allocate(length, sizeof *order);
    for (size_t i = 0; i < length; i++)
        order[i] = i;
    qsort_r(order, length, sizeof *order, compare_magnitudes, (void *)row);
    return order;
}

struct partition partition_of(const struct matrix *points, const size_t *labels, size_t limit)
{
    struct partition partition = {.group_of = allocate(points->rows, sizeof(size_t)),
                                  .sizes = allocate(limit, sizeof(size_t))};
    AUTO_FREE size_t *numbers = allocate(limit, sizeof *numbers); /* plus one */
    for (size_t i = 0; i < points->rows; i++) {
        if (!numbers[labels[i]])
            numbers[labels[i]] = ++partition.count;
        partition.group_of[i] = numbers[labels[i]] - 1;
        partition.sizes[partition.group_of[i]]++;
    }
    partition.centres = matrix_of(partition.count, points->columns);
    for (size_t i = 0; i < points->rows; i++) {
        size_t group = partition.group_of[i];
        add_scaled(row_of(&partition.centres, group), row_of(points, i),
                   1 / (double)partition.sizes[group], points->columns);
    }
    return partition;
}

void partition_free(struct partition *partition)
{
    free(partition->group_of);
    free(partition->sizes);
    free(partition->centres.cells);
}
