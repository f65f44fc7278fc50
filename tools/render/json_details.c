#include "render/json_details.h"

#ifdef HAVE_JANSSON

/* ---- MPI ---- */

enum {
    MATRIX_MOST_ROWS = 256
};

static json_t *sites_json(const struct site_sums *sums)
{
    json_t *list = json_array();
    FOR_EACH (site, sums->sites)
        json_array_append_new(
            list,
            json_pack(
                "{so so so so sI sI sI so sI sI}", "name", json_text(site->name), "function",
                json_text(site->function), "file", json_text(*site->file ? site->file : NULL),
                "line", site->line ? json_integer(site->line) : json_null(), "ranks",
                (json_int_t)site->time.spread.ranks, "calls", whole_number((double)site->calls),
                "untimed_calls", whole_number((double)site->untimed), "time_s",
                spread_json(&site->time.spread), "bytes_sent", whole_number((double)site->sent),
                "bytes_received", whole_number((double)site->received)));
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
        placed_bytes += grid[i].bytes;
        if (grid[i].messages > 0)
            json_array_append_new(cells, json_pack("[IIII]", (json_int_t)(i / rows * bin),
                                                   (json_int_t)(i % rows * bin),
                                                   whole_number(grid[i].messages),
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
    bool has_messages = selection_has_messages(&overview->request.selection);
    return json_pack("{so so so}", "sites", sites_json(&traffic->sites), "sizes",
                     has_messages ? sizes_json(traffic) : json_null(), "matrix",
                     has_messages ? matrix_json(traffic, overview->run->ranks) : json_null());
}

/* ---- Rank by rank ---- */

json_t *by_rank_json(const struct overview *overview)
{
    json_t *ranks = json_array(), *nodes = json_array();
    FOR_EACH (row, overview->ranks.rows) {
        json_array_append_new(ranks, json_integer(row->rank));
        json_array_append_new(nodes, json_integer((json_int_t)row->node));
    }
    return json_pack("{so so}", "rank", ranks, "node", nodes);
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

#endif
