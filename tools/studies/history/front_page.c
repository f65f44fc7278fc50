/* The site's index.html. tools/page/dashboard/dashboard.d.ts describes its data. */
#include "studies/history/site.h"

#include "document/page.h"
#include "store/search_terms.h"

static const char *const timing_names[] = {
    [TIMED_IN_WINDOW] = "window", [TIMED_AS_IMPORTED] = "imported", [TIMED_BY_RECORD] = "record"};

struct writer {
    const struct history *history;
    struct index pairs;
    json_t *terms; /* each key and value once, since most runs share most of them */
};

static json_t *json_size(size_t size)
{
    return json_integer((json_int_t)size);
}

static json_t *terms_json(struct writer *writer, const struct history_run *run)
{
    json_t *numbers = json_array();
    FOR_EACH (term, run->digest.record.terms) {
        if (term->ranks.count || text_starts_with(term->key, RANK_LIST))
            continue;
        AUTO_FREE char *pair = text_format("%s\1%s", term->key, term->value);
        size_t number = index_add_text(&writer->pairs, pair);
        if (number == json_array_size(writer->terms))
            json_array_append_new(writer->terms,
                                  json_pack("[oo]", json_text(term->key), json_text(term->value)));
        json_array_append_new(numbers, json_size(number));
    }
    return numbers;
}

static const char *measure_name(const struct writer *writer, size_t measure)
{
    static const char *const names[FIRST_CHOSEN_MEASURE] = {"time", "efficiency", "memory"};
    return measure < FIRST_CHOSEN_MEASURE
               ? names[measure]
               : writer->history->choice.figures.all.items[measure - FIRST_CHOSEN_MEASURE].key;
}

static json_t *measures_json(const struct writer *writer, const double *values)
{
    json_t *object = json_object();
    for (size_t i = 0; i < measure_count(writer->history); i++)
        json_object_set_new(object, measure_name(writer, i), json_measure(values[i]));
    return object;
}

static json_t *run_json(struct writer *writer, const struct history_run *run)
{
    AUTO_FREE char *revision = revision_name(&run->digest);
    return json_pack("{sI so so so so so so sb so so}", "id", (json_int_t)run->stored->id, "name",
                     json_text(run->stored->name), "start", json_text(run->stored->start), "series",
                     json_size(run->series), "revision", json_text(revision), "left_out",
                     json_text(why_left_out(&run->digest)), "page", json_text(run->page),
                     "has_profiles", run->stored->has_profiles, "values",
                     measures_json(writer, run->values), "terms", terms_json(writer, run));
}

static json_t *revision_json(const struct writer *writer, const struct revision *revision)
{
    json_t *runs = json_array();
    FOR_EACH (run, revision->runs)
        json_array_append_new(runs, json_size((size_t)(*run - writer->history->runs.items)));
    return json_pack("{so so}", "runs", runs, "values", measures_json(writer, revision->values));
}

static json_t *change_json(const struct writer *writer, const struct change *change)
{
    const struct step *step = &change->step;
    json_t *causes = json_array();
    FOR_EACH (cause, change->causes)
        json_array_append_new(causes, json_pack("{so so so}", "region", json_text(cause->region),
                                                "before", json_measure(cause->before), "after",
                                                json_measure(cause->after)));
    json_t *json = json_pack(
        "{ss so so so so so so}", "measure", measure_name(writer, change->measure), "from",
        json_size(step->from), "at", json_size(step->at), "to", json_size(step->to), "before",
        json_measure(step->before), "after", json_measure(step->after), "causes", causes);
    json_object_set_new(json, "lacked_cpus", json_boolean(change->lacked_cpus));
    return json;
}

static json_t *series_json(const struct writer *writer, const struct series *series)
{
    const struct history_run *first = series->first;
    json_t *revisions = json_array(), *changes = json_array();
    FOR_EACH (revision, series->revisions)
        json_array_append_new(revisions, revision_json(writer, revision));
    FOR_EACH (change, series->changes)
        json_array_append_new(changes, change_json(writer, change));
    json_t *json = json_pack(
        "{sI so so so sI sI so so so}", "id", (json_int_t)first->stored->id, "application",
        json_text(first->stored->application), "benchmark", json_text(first->stored->experiment),
        "machine", json_text(series->machine), "ranks", (json_int_t)series->ranks, "threads",
        (json_int_t)series->threads, "noise", measures_json(writer, series->noise), "revisions",
        revisions, "changes", changes);
    json_object_set_new(json, "input", json_size(series->input));
    json_object_set_new(json, "timing", json_string(timing_names[timing_of(&first->digest)]));
    return json;
}

void print_front_page(FILE *out, const struct history *history, const struct website *site)
{
    struct writer writer = {.history = history, .terms = json_array()};
    json_t *runs = json_array(), *all_series = json_array();
    FOR_EACH (run, history->runs)
        json_array_append_new(runs, run_json(&writer, run));
    FOR_EACH (series, history->series)
        json_array_append_new(all_series, series_json(&writer, series));
    json_t *rule = json_pack("{sf si si si}", "least", history->least_change, "lasting",
                             LASTING_VALUES, "level", LEVEL_VALUES, "errors", STANDARD_ERRORS);
    json_t *data = json_pack("{so sb so so so so}", "title", json_text(site->title), "anonymised",
                             site->is_anonymous, "rule", rule, "runs", runs, "series", all_series,
                             "terms", writer.terms);
    json_t *figures = json_array();
    FOR_EACH (figure, history->choice.figures.all)
        json_array_append_new(figures, figure_json(figure));
    json_object_set_new(data, "figures", figures);
    struct search_data *search = search_data_start();
    FOR_EACH (run, history->runs)
        search_data_add_run(search, &run->digest);
    json_object_set_new(data, "search", search_data_finish(search));
    write_page(out, (const char *const[]){"studies/", "dashboard/", NULL}, data);
    json_decref(data);
    index_free(&writer.pairs);
}
