#include "store/search_terms.h"

#include "store/summaries.h"
#include "support/index.h"

static void add_text(terms_t *terms, char *key, char *value)
{
    *ARRAY_ADD(*terms) = (struct term){.key = key, .value = value, .type = TYPE_TEXT};
}

terms_t searchable_terms(const struct record *record)
{
    static const struct {
        const char *key, *value;
    } defaults[] = {
        {"application.name", "unknown"}, {"run.experiment", "default"}, {"run.name", "unnamed"}};
    terms_t terms = {0};
    FOR_EACH (term, record->terms)
        terms_add_copy(&terms, term);
    for (size_t i = 0; i < record->nodes.count; i++) {
        add_text(&terms, item_key(NODE_LIST ".name", i), text_copy(record->nodes.items[i].name));
        add_text(&terms, item_key(NODE_LIST ".ranks", i),
                 rank_set_text(&record->nodes.items[i].ranks));
    }
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        if (!terms_value(&record->terms, defaults[i].key))
            add_text(&terms, text_copy(defaults[i].key), text_copy(defaults[i].value));
    return terms;
}

/* A page cannot hold a value for each rank of each large run. */
enum {
    MOST_VALUES_OF_RANKS = 64
};

struct search_data {
    json_t *terms; /* each once, since most runs share most of them */
    json_t *runs, *figures;
    struct index known;
    strings_t left_out;
};

struct search_data *search_data_start(void)
{
    struct search_data *data = allocate(1, sizeof *data);
    data->terms = json_array();
    data->runs = json_array();
    data->figures = json_object();
    return data;
}

static size_t term_number(struct search_data *data, const struct term *term, const struct key *key)
{
    const char *general = general_key(term->key, key), *type = term_type_names[term->type];
    AUTO_FREE char *identity = text_format("%s\n%s\n%s", term->key, type, term->value);
    const size_t number = index_add_text(&data->known, identity);
    if (number == json_array_size(data->terms))
        json_array_append_new(
            data->terms,
            json_pack("[ooso]", json_text(general),
                      text_equal(general, term->key) ? json_null() : json_integer(key->index), type,
                      json_text(term->value)));
    return number;
}

/* As text, since a page rounds its numbers. */
static void add_figure_of_run(struct search_data *data, const struct run_figure *figure)
{
    if (!json_object_get(data->figures, figure->key))
        json_object_set_new(data->figures, figure->key,
                            json_pack("{so s[]}", "unit", json_text(figure->unit), "values"));
    json_t *values = json_object_get(json_object_get(data->figures, figure->key), "values");
    while (json_array_size(values) < json_array_size(data->runs))
        json_array_append_new(values, json_null());
    struct buffer digits = {0};
    buffer_add_number(&digits, figure->value);
    json_array_append_new(values, json_string(digits.bytes));
    free(digits.bytes);
}

void search_data_add_run(struct search_data *data, const struct digest *digest)
{
    FOR_EACH (figure, digest->figures.all)
        add_figure_of_run(data, figure);
    terms_t terms = searchable_terms(&digest->record);
    json_t *numbers = json_array();
    ARRAY(size_t) value_counts = {0};
    struct index keys = {0};
    FOR_EACH (term, terms) {
        struct key key;
        if (!key_parse(term->key, &key))
            continue;
        if (++*INDEXED_BY_TEXT(value_counts, keys, term->key) > MOST_VALUES_OF_RANKS)
            strings_add_once(&data->left_out, general_key(term->key, &key));
        else
            json_array_append_new(numbers, json_integer((json_int_t)term_number(data, term, &key)));
    }
    json_array_append_new(data->runs, numbers);
    index_free(&keys);
    ARRAY_FREE(value_counts);
    terms_free(&terms);
}

json_t *search_data_finish(struct search_data *data)
{
    json_t *search = json_object(), *definitions = json_array(), *left_out = json_array();
    strings_t kinds = finding_kinds();
    for (size_t i = 0; i < dictionary_size; i++)
        json_array_append_new(definitions, json_pack("[ss]", dictionary[i].pattern,
                                                     term_type_names[dictionary[i].type]));
    FOR_EACH (key, data->left_out)
        json_array_append_new(left_out, json_text(*key));
    json_object_set_new(search, "dictionary", definitions);
    json_object_set_new(search, "terms", data->terms);
    json_object_set_new(search, "runs", data->runs);
    json_object_set_new(search, "figures", data->figures);
    json_object_set_new(search, "kinds", texts_json(&kinds));
    strings_free(&kinds);
    json_object_set_new(search, "left_out", left_out);
    index_free(&data->known);
    strings_free(&data->left_out);
    free(data);
    return search;
}
