/* Events over all threads and ranks. */
#include "model/events.h"
#include "analysis/overview.h"
#include "support/units.h"

#include <string.h>

struct event_values {
    struct moments moments;
    int64_t ranks, min_rank, max_rank, latest_rank;
};

struct event_context {
    char *path; /* with iterations merged */
    struct event_values values;
};

struct event_sum {
    char *name;
    struct event_values values; /* all of them, with or without a context */
    ARRAY(struct event_context) contexts;
    struct index index;
};

/* Once finished, events and their contexts are in order of their counts. */
struct event_sums {
    ARRAY(struct event_sum) events;
    struct index index;
};

static void add_values(struct event_values *sum, const struct moments *more, int64_t rank)
{
    if (!sum->ranks || more->min < sum->moments.min)
        sum->min_rank = rank;
    if (!sum->ranks || more->max > sum->moments.max)
        sum->max_rank = rank;
    sum->ranks += !sum->ranks || sum->latest_rank != rank;
    sum->latest_rank = rank;
    moments_merge(&sum->moments, more);
}

static event_rows_t rows_merging_series(struct profile profile)
{
    AUTO_FREE struct profile_region *regions = allocate(profile.regions.count, sizeof *regions);
    for (size_t i = 0; i < profile.regions.count; i++)
        regions[i].name = merged_name(&profile.regions.items[i]);
    profile.regions.items = regions;
    return event_rows_of(&profile);
}

static void add(void *state, const struct topic_rank *added)
{
    struct event_sums *sums = state;
    const struct profile *profile = added->paths->profile;
    event_rows_t rows = rows_merging_series(*profile);
    FOR_EACH (row, rows) {
        struct event_sum *event = INDEXED_BY_TEXT(sums->events, sums->index, row->name);
        struct event_values *values = &event->values;
        if (!event->name)
            event->name = text_copy(row->name);
        if (row->context) {
            struct event_context *context =
                INDEXED_BY_TEXT(event->contexts, event->index, row->context);
            if (!context->path)
                context->path = text_copy(row->context);
            values = &context->values;
        }
        add_values(values, &row->values, profile->process.rank);
    }
    event_rows_free(&rows);
}

static int compare_events(const void *left, const void *right)
{
    const struct event_sum *a = left, *b = right;
    int order = ORDER_OF(b->values.moments.count, a->values.moments.count);
    return order ? order : strcmp(a->name, b->name);
}

static int compare_contexts(const void *left, const void *right)
{
    const struct event_context *a = left, *b = right;
    int order = ORDER_OF(b->values.moments.count, a->values.moments.count);
    return order ? order : strcmp(a->path, b->path);
}

static void finish(void *state)
{
    struct event_sums *sums = state;
    FOR_EACH (event, sums->events)
        ARRAY_SORT(event->contexts, compare_contexts);
    ARRAY_SORT(sums->events, compare_events);
}

static void release(void *state)
{
    struct event_sums *sums = state;
    FOR_EACH (event, sums->events) {
        FOR_EACH (context, event->contexts)
            free(context->path);
        free(event->name);
        ARRAY_FREE(event->contexts);
        index_free(&event->index);
    }
    ARRAY_FREE(sums->events);
    index_free(&sums->index);
}

/* ---- The view: each event with the contexts in which it was given values ---- */

static void add_row(struct text_table *table, const char *label, const struct event_values *values,
                    bool shows_ranks)
{
    const struct moments *moments = &values->moments;
    table_row(table);
    TABLE_CELLS(table, label, count_text((double)moments->count).text,
                number_text(moments->mean).text, number_text(moments_stddev(moments)).text,
                number_text(moments->min).text, number_text(moments->max).text,
                shows_ranks ? count_text((double)values->ranks).text : NULL);
}

static void print_events(const struct terminal *terminal, const struct overview *overview,
                         size_t top)
{
    const struct event_sums *sums = overview->topics[TOPIC_events];
    if (!sums->events.count) {
        print_heading(terminal, "Events: there were none; perigee_event() records one");
        return;
    }
    bool shows_ranks = false;
    FOR_EACH (event, sums->events) {
        shows_ranks |= event->values.ranks < overview->summary.whole.ranks;
        FOR_EACH (context, event->contexts)
            shows_ranks |= context->values.ranks < overview->summary.whole.ranks;
    }
    print_heading(terminal, "Events: the values of all threads and ranks together");
    struct text_table table = {.text_columns = 1};
    table_row(&table);
    TABLE_CELLS(&table, "", "count", "mean", "stddev", "min", "max", shows_ranks ? "ranks" : NULL);
    size_t shown = LESSER(sums->events.count, top), contexts_cut = 0;
    for (const struct event_sum *event = sums->events.items; event < sums->events.items + shown;
         event++) {
        add_row(&table, event->name, &event->values, shows_ranks);
        size_t contexts = LESSER(event->contexts.count, top);
        for (size_t i = 0; i < contexts; i++) {
            AUTO_FREE char *label = text_format("  in %s", event->contexts.items[i].path);
            add_row(&table, label, &event->contexts.items[i].values, shows_ranks);
        }
        contexts_cut += event->contexts.count - contexts;
    }
    table_print(&table, terminal);
    print_cut(terminal, contexts_cut, "rarer context");
    print_cut(terminal, sums->events.count - shown, "rarer event");
}

static json_t *values_json(const char *key, const char *text, const struct event_values *values)
{
    const struct moments *moments = &values->moments;
    return json_pack("{so sI so so so so sI sI sI}", key, json_text(text), "count",
                     (json_int_t)LESSER(moments->count, INT64_MAX), "min",
                     json_measure(moments->min), "max", json_measure(moments->max), "mean",
                     json_measure(moments->mean), "stddev", json_measure(moments_stddev(moments)),
                     "ranks", (json_int_t)values->ranks, "min_rank", (json_int_t)values->min_rank,
                     "max_rank", (json_int_t)values->max_rank);
}

static json_t *events_json(const struct overview *overview)
{
    const struct event_sums *sums = overview->topics[TOPIC_events];
    json_t *list = json_array();
    FOR_EACH (event, sums->events) {
        json_t *item = values_json("name", event->name, &event->values), *contexts = json_array();
        FOR_EACH (context, event->contexts)
            json_array_append_new(contexts, values_json("path", context->path, &context->values));
        json_object_set_new(item, "contexts", contexts);
        json_array_append_new(list, item);
    }
    return list;
}

static void write_events(const struct export *export, const struct profile *profile,
                         const struct member *member)
{
    event_rows_t rows = event_rows_of(profile);
    FOR_EACH (row, rows) {
        AUTO_FREE char *label = event_row_label(row);
        EXPORT_ROW(export, COUNT_CELL(member->rank), COUNT_CELL(row->thread), TEXT_CELL(label),
                   COUNT_CELL(row->values.count), NUMBER_CELL(row->values.min),
                   NUMBER_CELL(row->values.max), NUMBER_CELL(row->values.mean),
                   NUMBER_CELL(moments_stddev(&row->values)));
    }
    event_rows_free(&rows);
}

const struct topic events_topic = {
    .name = "events",
    .state_size = sizeof(struct event_sums),
    .add = add,
    .finish = finish,
    .release = release,
    .tables = EXPORT_TABLES(
        {"events", "rank,thread,name,count,min,max,mean,stddev", .write_rank = write_events}),
    .print = print_events,
    .json = JSON_MEMBERS({"events", .value = events_json}),
};
