#include "analysis/event_sums.h"

#include "model/events.h"
#include "model/paths.h"

#include <string.h>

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

void event_sums_add(struct event_sums *sums, const struct profile *profile)
{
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

void event_sums_finish(struct event_sums *sums)
{
    FOR_EACH (event, sums->events)
        ARRAY_SORT(event->contexts, compare_contexts);
    ARRAY_SORT(sums->events, compare_events);
}

void event_sums_free(struct event_sums *sums)
{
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
