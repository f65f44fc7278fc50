#include "render/json_details.h"

/* ---- MPI ---- */

enum {
    MATRIX_MOST_ROWS = 256
};

static json_t *sites_json(const struct site_sums *sums, uint64_t lacks)
{
    json_t *list = json_array();
    FOR_EACH (site, sums->sites)
        json_array_append_new(
            list,
            json_pack("{so so so so sI so sI so so so}", "name", json_text(site->name), "function",
                      json_text(site->function), "file", json_text(*site->file ? site->file : NULL),
                      "line", site->line ? json_integer(site->line) : json_null(), "ranks",
                      (json_int_t)site->time.spread.ranks, "calls",
                      whole_json(unless_lacking(lacks, LACKS_CALLS, (double)site->calls)),
                      "untimed_calls", whole_number((double)site->untimed), "time_s",
                      spread_json(&site->time.spread), "bytes_sent",
                      whole_json(unless_lacking(lacks, LACKS_SENT, (double)site->sent)),
                      "bytes_received",
                      whole_json(unless_lacking(lacks, LACKS_RECEIVED, (double)site->received))));
    return list;
}

static json_t *sizes_json(const struct traffic *traffic)
{
    json_t *list = json_array();
    for (uint64_t size_class = 0; size_class < SIZE_CLASSES; size_class++) {
        const struct size_sum *sum = &traffic->sizes[size_class];
        if (sum->messages > 0)
            json_array_append_new(list, json_pack("{sI sI sI sf}", "from_bytes",
                                                  (json_int_t)size_class_least(size_class),
                                                  "messages", whole_number(sum->messages), "bytes",
                                                  whole_number(sum->bytes), "time_s", sum->time));
    }
    return list;
}

static json_t *matrix_json(const struct traffic *traffic, int64_t ranks)
{
    int64_t bin = GREATER((ranks + MATRIX_MOST_ROWS - 1) / MATRIX_MOST_ROWS, 1);
    int64_t rows = (ranks + bin - 1) / bin;
    AUTO_FREE struct size_sum *grid = allocate((size_t)(rows * rows + 1), sizeof *grid);
    size_t placed = 0;
    FOR_EACH (pair, traffic->pairs) {
        if (pair->peer < 0 || pair->peer >= ranks || pair->rank < 0 || pair->rank >= ranks)
            continue;
        struct size_sum *cell = &grid[pair->rank / bin * rows + pair->peer / bin];
        cell->messages += (double)pair->messages;
        cell->bytes += (double)pair->bytes;
        placed++;
    }
    json_t *cells = json_array();
    double placed_bytes = 0;
    for (int64_t i = 0; i < rows * rows; i++) {
        json_int_t from = i / rows * bin, to = i % rows * bin;
        placed_bytes += grid[i].bytes;
        if (grid[i].messages > 0)
            json_array_append_new(cells,
                                  json_pack("[IIII]", from, to, whole_number(grid[i].messages),
                                            whole_number(grid[i].bytes)));
    }
    return json_pack("{sI so sI sI}", "ranks_per_bin", (json_int_t)bin, "cells", cells,
                     "pairs_left_out", (json_int_t)(traffic->pair_count - placed), "bytes_left_out",
                     whole_number(fmax(traffic->pair_bytes - placed_bytes, 0)));
}

json_t *traffic_json(const struct overview *overview)
{
    if (!overview->summary.has_mpi)
        return json_null();
    const struct traffic *traffic = &overview->traffic;
    const uint64_t lacks = overview->summary.lacks;
    bool has_messages = selection_has_messages(&overview->request.selection);
    return json_pack(
        "{so so so}", "sites", sites_json(&traffic->sites, lacks), "sizes",
        has_messages && !(lacks & LACKS_DETAILS) ? sizes_json(traffic) : json_null(), "matrix",
        has_messages && !(lacks & LACKS_PEERS) ? matrix_json(traffic, overview->run->ranks)
                                               : json_null());
}

/* ---- Rank by rank ---- */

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

/* ---- The record ---- */

json_t *record_json(struct run *run)
{
    struct record *record = run_record(run);
    record_sort(record);
    json_t *terms = json_array(), *nodes = json_array();
    FOR_EACH (term, record->terms) {
        AUTO_FREE char *ranks = term->ranks.count ? rank_set_text(&term->ranks) : NULL;
        json_array_append_new(terms, json_pack("{so so so}", "key", json_text(term->key), "value",
                                               json_text(term->value), "ranks", json_text(ranks)));
    }
    FOR_EACH (node, record->nodes) {
        AUTO_FREE char *ranks = rank_set_text(&node->ranks);
        json_array_append_new(
            nodes, json_pack("{so so}", "name", json_text(node->name), "ranks", json_text(ranks)));
    }
    return json_pack("{sb so so}", "complete", record->is_complete, "terms", terms, "nodes", nodes);
}
