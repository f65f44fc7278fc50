/* The run's record, as JSON and as a table. */
#include "analysis/overview.h"

static json_t *record_json(const struct overview *overview)
{
    struct record *record = run_record(overview->run);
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

static void describe(const void *state, const struct overview *overview, struct document *document)
{
    (void)state;
    doc_data(document, "record", record_json(overview));
}

static void write_term(int64_t rank, const char *key, const struct term *term, void *export)
{
    EXPORT_ROW((struct export *)export, rank < 0 ? NO_CELL : COUNT_CELL(rank), TEXT_CELL(key),
               TEXT_CELL(term->value));
}

static void write_terms(const struct export *export)
{
    record_visit_rows(run_record(export->run), write_term, (void *)export);
}

const struct topic record_topic = {
    .name = "record",
    .tables = EXPORT_TABLES({"metadata", "rank,key,value", .write_run = write_terms}),
    .describe = describe,
};
