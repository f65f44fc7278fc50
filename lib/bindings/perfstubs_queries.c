/* The tool's side of PerfStubs: the calls by which a program reads what all its threads measured.
 * The structures are PerfStubs' own; the caller gets empty ones if there is nothing to read. */
#include "bindings/forward.h"
#include "measure/thread.h"
#include "support/index.h"
#include "support/sanitizers.h"

#include <string.h>

struct timer_data {
    unsigned timer_count, thread_count, metric_count;
    char **timer_names, **metric_names;
    double *values; /* [timer][thread][metric] */
};

struct counter_data {
    unsigned counter_count, thread_count;
    char **names;
    double *samples, *total, *min, *max, *sum_of_squares; /* [counter][thread] */
};

struct metadata {
    unsigned count;
    char **names, **values;
};

struct query {
    void (*answer)(const struct profile *profile, void *data);
    void *data;
};

static void decode_and_answer(void *argument)
{
    const struct query *query = argument;
    struct buffer image = arena_snapshot();
    struct profile profile;
    struct error ignored;
    if (image_decode(image.bytes, image.length, clock_ns(CLOCK_MONOTONIC), &profile, &ignored))
        query->answer(&profile, query->data);
    profile_free(&profile);
    free(image.bytes);
}

/* False if this thread is not recorded. */
static bool ask(struct query query, size_t data_size)
{
    memset(query.data, 0, data_size);
    mark_initialised(query.data, data_size);
    struct thread_state *thread = thread_attach();
    if (!thread)
        return false;
    struct setup setup;
    setup_begin(&setup, thread);
    if (!guard_memory(decode_and_answer, &query))
        memset(query.data, 0, data_size);
    setup_end(&setup);
    return true;
}

static void free_names(char **names, size_t count)
{
    strings_free(&(strings_t){names, count, count});
}

/* The position of a name in the list, to which it is added if it is new. */
static size_t position_of(const char *name, strings_t *names, struct index *index)
{
    size_t position = index_add_text(index, name);
    if (position == names->count)
        strings_add(names, name);
    return position;
}

/* ---- Timers ---- */

struct timer_table {
    const struct profile *profile;
    const struct timer_data *data;
    const size_t *timer_of; /* each node */
};

static double *values_of(const struct timer_table *table, size_t node)
{
    const struct timer_data *data = table->data;
    size_t row =
        table->timer_of[node] * data->thread_count + table->profile->nodes.items[node].thread;
    return &data->values[row * data->metric_count];
}

/* `inclusive` is the position of a metric, and the next is its exclusive twin. */
static void add_amount(const struct timer_table *table, size_t node, size_t inclusive,
                       double amount)
{
    const struct profile_node *nodes = table->profile->nodes.items;
    if (nodes[node].parent < 0)
        return;
    int64_t above = nodes[node].parent;
    if (nodes[above].parent >= 0)
        values_of(table, (size_t)above)[inclusive + 1] -= amount;
    while (above >= 0 && nodes[above].region != nodes[node].region)
        above = nodes[above].parent;
    values_of(table, node)[inclusive] += above < 0 ? amount : 0;
    values_of(table, node)[inclusive + 1] += amount;
}

static void list_timers(const struct profile *profile, void *result)
{
    strings_t timers = {0}, metrics = text_split("Calls Inclusive_TIME Exclusive_TIME", " ");
    FOR_EACH (counter, profile->counters) {
        *ARRAY_ADD(metrics) = text_format("Inclusive_%s", counter->name);
        *ARRAY_ADD(metrics) = text_format("Exclusive_%s", counter->name);
    }
    struct index index = {0};
    const struct profile_node *nodes = profile->nodes.items;
    AUTO_FREE size_t *timer_of = allocate(profile->nodes.count, sizeof *timer_of);
    for (size_t i = 0; i < profile->nodes.count; i++)
        if (nodes[i].parent >= 0)
            timer_of[i] =
                position_of(profile->regions.items[nodes[i].region].name, &timers, &index);
    index_free(&index);

    struct timer_data *data = result;
    *data = (struct timer_data){
        (unsigned)timers.count,
        (unsigned)profile->threads.count,
        (unsigned)metrics.count,
        timers.items,
        metrics.items,
        allocate(timers.count * profile->threads.count * metrics.count, sizeof(double))};
    const struct timer_table table = {profile, data, timer_of};
    for (size_t i = 0; i < profile->nodes.count; i++) {
        if (nodes[i].parent >= 0)
            values_of(&table, i)[0] += (double)nodes[i].calls;
        add_amount(&table, i, 1, profile_seconds(&profile->process, nodes[i].ticks) * 1e6);
    }
    FOR_EACH (count, profile->counts)
        add_amount(&table, count->node, 3 + 2 * count->counter, (double)count->value);
}

EXPORTED void ps_tool_get_timer_data(struct timer_data *data)
{
    if (!ask((struct query){list_timers, data}, sizeof *data))
        FORWARD(ps_tool_get_timer_data, (void)0, data);
}

EXPORTED void ps_tool_free_timer_data(struct timer_data *data)
{
    free_names(data->timer_names, data->timer_count);
    free_names(data->metric_names, data->metric_count);
    free(data->values);
    *data = (struct timer_data){0};
}

/* ---- Counters ---- */

static void list_counters(const struct profile *profile, void *result)
{
    strings_t names = {0};
    struct index index = {0};
    FOR_EACH (event, profile->events)
        position_of(event->name, &names, &index);
    size_t threads = profile->threads.count, cells = names.count * threads;
    AUTO_FREE struct moments *sums = allocate(cells, sizeof *sums);
    FOR_EACH (event, profile->events)
        moments_merge(&sums[position_of(event->name, &names, &index) * threads + event->thread],
                      &event->values);
    index_free(&index);

    double *all = allocate(5 * cells, sizeof *all);
    struct counter_data *data = result;
    *data = (struct counter_data){
        (unsigned)names.count, (unsigned)threads, names.items,     all,
        all + cells,           all + 2 * cells,   all + 3 * cells, all + 4 * cells};
    for (size_t i = 0; i < cells; i++) {
        data->samples[i] = (double)sums[i].count;
        data->total[i] = sums[i].mean * (double)sums[i].count;
        data->min[i] = sums[i].min;
        data->max[i] = sums[i].max;
        data->sum_of_squares[i] = moments_sum_of_squares(&sums[i]);
    }
}

EXPORTED void ps_tool_get_counter_data(struct counter_data *data)
{
    if (!ask((struct query){list_counters, data}, sizeof *data))
        FORWARD(ps_tool_get_counter_data, (void)0, data);
}

EXPORTED void ps_tool_free_counter_data(struct counter_data *data)
{
    free_names(data->names, data->counter_count);
    free(data->samples);
    *data = (struct counter_data){0};
}

/* ---- Metadata ---- */

static void list_metadata(const struct profile *profile, void *result)
{
    static const char custom[] = "custom.";
    strings_t names = {0}, values = {0};
    FOR_EACH (term, profile->terms) {
        if (term->origin != FROM_USER)
            continue;
        strings_add(&names, term->key + (text_starts_with(term->key, custom) ? strlen(custom) : 0));
        strings_add(&values, term->value);
    }
    *(struct metadata *)result =
        (struct metadata){(unsigned)names.count, names.items, values.items};
}

EXPORTED void ps_tool_get_metadata(struct metadata *data)
{
    if (!ask((struct query){list_metadata, data}, sizeof *data))
        FORWARD(ps_tool_get_metadata, (void)0, data);
}

EXPORTED void ps_tool_free_metadata(struct metadata *data)
{
    free_names(data->names, data->count);
    free_names(data->values, data->count);
    *data = (struct metadata){0};
}
