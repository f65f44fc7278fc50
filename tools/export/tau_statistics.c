#include "export/tau_statistics.h"

enum statistic {
    TOTAL,
    MEAN_OF_ALL,
    MEAN,
    STDDEV_OF_ALL,
    STDDEV,
    MINIMUM,
    MAXIMUM,
};

const char *const tau_statistic_names[] = {
    "total",          "mean_all",    "mean_no_null", "stddev_all",
    "stddev_no_null", "min_no_null", "max_no_null",  NULL};

void tau_statistics_add(struct tau_statistics *statistics, size_t number,
                        const struct tau_timer *timer, size_t metric_count)
{
    while (statistics->timers.count <= number)
        ARRAY_ADD(statistics->timers);
    if (!statistics->timers.items[number])
        statistics->timers.items[number] = allocate(2 + 2 * metric_count, sizeof(struct moments));
    struct moments *column = statistics->timers.items[number];
    moments_add(column++, (double)timer->calls);
    moments_add(column++, (double)timer->child_calls);
    for (size_t m = 0; m < metric_count; m++) {
        moments_add(column++, timer->values[m].exclusive);
        moments_add(column++, timer->values[m].inclusive);
    }
}

static double statistic_of(struct moments values, enum statistic which, size_t threads)
{
    if (which == MEAN_OF_ALL || which == STDDEV_OF_ALL)
        moments_merge(&values, &(struct moments){.count = threads - values.count});
    switch (which) {
    case TOTAL:
        return values.mean * (double)values.count;
    case MEAN_OF_ALL:
    case MEAN:
        return values.mean;
    case STDDEV_OF_ALL:
    case STDDEV:
        return moments_stddev(&values);
    case MINIMUM:
        return values.min;
    default:
        return values.max;
    }
}

void tau_add_statistic(struct buffer *out, const struct tau_statistics *statistics, size_t which,
                       size_t metric_count)
{
    for (size_t number = 0; number < statistics->timers.count; number++) {
        const struct moments *columns = statistics->timers.items[number];
        if (!columns)
            continue;
        buffer_printf(out, "%zu", number);
        for (size_t i = 0; i < 2 + 2 * metric_count; i++)
            buffer_printf(out, " %.15g", statistic_of(columns[i], which, statistics->threads));
        buffer_add_char(out, '\n');
    }
}

void tau_statistics_free(struct tau_statistics *statistics)
{
    FOR_EACH (columns, statistics->timers)
        free(*columns);
    ARRAY_FREE(statistics->timers);
    free(statistics->name);
}
