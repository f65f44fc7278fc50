/* The figures of each rank, as the member `by_rank` of the JSON report. */
#include "topics/balance/by_rank.h"

/* A value for each rank and region would be tens of millions in a large run. */
enum {
    MOST_VALUES = 300000,
    MOST_SERIES = 500
};

#define TIME SIZE_MAX /* in place of a counter */

struct series {
    size_t region;
    double sum;
};

static int compare_series(const void *left, const void *right)
{
    const struct series *a = left, *b = right;
    return a->sum != b->sum ? ORDER_OF(b->sum, a->sum) : ORDER_OF(a->region, b->region);
}

static double exclusive_sum(const struct region_totals *totals, size_t counter)
{
    if (counter == TIME)
        return totals->exclusive.spread.sum;
    return counter < totals->counters.count ? totals->counters.items[counter].exclusive : 0;
}

/* Sets the value of each region that the rank has; the others are left alone. */
static void spread_row(const struct rank_row *row, size_t counter, double *values)
{
    if (counter == TIME) {
        FOR_EACH (cell, row->cells)
            values[cell->region] = cell->exclusive;
        return;
    }
    FOR_EACH (count, row->counts)
        if (count->counter == counter)
            values[count->region] = count->exclusive;
}

/* The `most` regions with the most of a metric, each with its value on every rank. */
static json_t *metric_json(const struct overview *overview, size_t counter, size_t most)
{
    const struct summary *summary = &overview->summary;
    ARRAY(struct series) series = {0};
    for (size_t i = 0; i < summary->flat.count; i++) {
        double sum = exclusive_sum(&summary->flat.items[i].totals, counter);
        if (sum > 0)
            *ARRAY_ADD(series) = (struct series){i, sum};
    }
    ARRAY_SORT(series, compare_series);
    size_t left_out = EXCESS(series.count, most);
    series.count -= left_out;

    json_t *regions = json_array();
    FOR_EACH (one, series)
        json_array_append_new(
            regions, json_pack("{sI s[]}", "region", (json_int_t)one->region, "exclusive"));
    AUTO_FREE double *values = allocate(summary->flat.count + 1, sizeof *values);
    FOR_EACH (row, overview->ranks.rows) {
        FOR_EACH (one, series)
            values[one->region] = NAN;
        spread_row(row, counter, values);
        for (size_t i = 0; i < series.count; i++)
            json_array_append_new(json_object_get(json_array_get(regions, i), "exclusive"),
                                  json_measure(values[series.items[i].region]));
    }
    ARRAY_FREE(series);
    return json_pack("{so so sI}", "counter",
                     json_text(counter == TIME ? NULL : summary->counters.items[counter].name),
                     "regions", regions, "regions_left_out", (json_int_t)left_out);
}

/* Time gets as many values as all the counters together. */
static json_t *metrics_json(const struct overview *overview)
{
    size_t counters = overview->summary.counters.count;
    size_t series = MOST_VALUES / GREATER(overview->ranks.rows.count, 1) / (counters ? 2 : 1);
    json_t *metrics = json_array();
    json_array_append_new(metrics,
                          metric_json(overview, TIME, LESSER(GREATER(series, 1), MOST_SERIES)));
    for (size_t c = 0; c < counters; c++)
        json_array_append_new(
            metrics, metric_json(overview, c, LESSER(GREATER(series / counters, 1), MOST_SERIES)));
    return metrics;
}

static void add_to_column(json_t *columns, const char *key, json_t *value)
{
    if (!json_object_get(columns, key))
        json_object_set_new(columns, key, json_array());
    json_array_append_new(json_object_get(columns, key), value);
}

json_t *by_rank_json(const struct overview *overview)
{
    const struct rank_table *table = &overview->ranks;
    bool knows_mpi = knows_mpi_time(&overview->summary);
    json_t *columns = json_object(), *nodes = json_array();
    FOR_EACH (row, table->rows) {
        const struct rank_time *time = &row->time;
        add_to_column(columns, "rank", json_integer(row->rank));
        add_to_column(columns, "node", json_integer((json_int_t)row->node));
        add_to_column(columns, "whole_s", json_real(time->whole));
        add_to_column(columns, "in_mpi_s", json_measure(knows_mpi ? time->in_mpi : NAN));
        add_to_column(columns, "starting_and_ending_mpi_s",
                      json_measure(knows_mpi ? time->starting_and_ending : NAN));
        add_to_column(columns, "paused_s", json_real(time->paused));
        add_to_column(columns, "bytes_sent", whole_json(row->sent));
        add_to_column(columns, "bytes_received", whole_json(row->received));
    }
    FOR_EACH (node, table->nodes)
        json_array_append_new(nodes, json_text(*node));
    return json_joined(columns,
                       json_pack("{so so}", "nodes", nodes, "metrics", metrics_json(overview)));
}
