/* From call trees to TAU's rows. */
#include "formats/tau/model.h"

#include "analysis/totals.h"
#include "model/events.h"
#include "model/paths.h"

#include <inttypes.h>
#include <string.h>

enum {
    LONGEST_PATH = 56 << 10, /* pprof reads rows of 64 KiB, with their groups and numbers */
    DEEPEST_PATH = 300,      /* Hatchet recurses, within Python's limit */
};

#define NO_ROW SIZE_MAX

/* Where a call path's values went, by position in its thread's timers. */
struct place {
    size_t flat, path;
    size_t depth;
    int64_t phase; /* the nearest one around it, or the root, among the call paths */
};

struct builder {
    struct tau_run *tau;
    const struct profile *profile;
    struct call_paths paths;
    struct place *places;      /* for each call path */
    struct tau_value *values;  /* of the call path in hand, for each metric */
    struct tau_thread *thread; /* in hand */
    struct index rows;         /* of its timers, by name */
};

static void find_values(struct builder *builder, const struct call_path *path)
{
    const struct profile *profile = builder->profile;
    const strings_t *metrics = &builder->tau->metrics;
    const struct path_count *counts = counts_of(&builder->paths, path);
    builder->values[0] =
        (struct tau_value){profile_seconds(&profile->process, path->exclusive) * 1e6,
                           profile_seconds(&profile->process, stated_ticks(path)) * 1e6};
    for (size_t m = 1; m < metrics->count; m++) {
        builder->values[m] = (struct tau_value){0};
        for (size_t c = 0; c < profile->counters.count; c++)
            if (counts[c].is_measured &&
                text_equal(profile->counters.items[c].name, metrics->items[m]))
                builder->values[m] =
                    (struct tau_value){(double)counts[c].exclusive,
                                       (double)stated_count(profile, &builder->paths, path, c)};
    }
}

static size_t row_named(struct builder *builder, const char *name, const char *groups)
{
    struct tau_timer *timer = INDEXED_BY_TEXT(builder->thread->timers, builder->rows, name);
    if (!timer->name)
        *timer = (struct tau_timer){
            .name = text_copy(name),
            .groups = text_copy(groups),
            .values = allocate(builder->tau->metrics.count, sizeof *timer->values)};
    return (size_t)(timer - builder->thread->timers.items);
}

/* `is_outermost` is false if the row has this time already, from a call around this one. */
static void add_to_row(struct builder *builder, size_t row, uint64_t calls, bool is_outermost)
{
    struct tau_timer *timer = &builder->thread->timers.items[row];
    timer->calls += calls;
    for (size_t m = 0; m < builder->tau->metrics.count; m++) {
        timer->values[m].exclusive += builder->values[m].exclusive;
        timer->values[m].inclusive += is_outermost ? builder->values[m].inclusive : 0;
    }
}

static size_t flat_row(struct builder *builder, const struct profile_region *region)
{
    struct tau_run *tau = builder->tau;
    bool is_throttled = tau_is_throttled(tau, region->name);
    AUTO_FREE char *marked = text_format("%s%s", region->name, is_throttled ? TAU_THROTTLED : "");
    AUTO_FREE char *own = tidy_groups(region->group);
    AUTO_FREE char *groups = text_format("%s%s%s", *region->group && *own ? own : "TAU_USER",
                                         region->kind == REGION_KIND_PHASE ? "|TAU_PHASE" : "",
                                         is_throttled ? "|TAU_DISABLE" : "");
    return row_named(builder, namer_form(&tau->timer_names, marked), groups);
}

/* The row "above => leaf", or NO_ROW if that would be too long. */
static size_t path_row(struct builder *builder, size_t above, size_t leaf)
{
    const struct tau_timer *timers = builder->thread->timers.items;
    AUTO_FREE char *name = text_format("%s => %s", timers[above].name, timers[leaf].name);
    AUTO_FREE char *groups = text_format(
        "TAU_CALLPATH|%.*s", (int)strcspn(timers[leaf].groups, "|"), timers[leaf].groups);
    return strlen(name) > LONGEST_PATH ? NO_ROW : row_named(builder, name, groups);
}

/* Whether no call around this one has gone into the same flat row, or the same path's. */
static bool is_first_in_row(const struct builder *builder, const struct call_path *path, size_t row)
{
    for (int64_t at = path->node.parent; at >= 0; at = builder->paths.paths.items[at].node.parent)
        if (builder->places[at].flat == row || builder->places[at].path == row)
            return false;
    return true;
}

static void add_root(struct builder *builder, const struct call_path *path, size_t number)
{
    /* Hatchet wants integers here. No row may have more time than the root. */
    builder->values[0].exclusive = round(builder->values[0].exclusive);
    builder->values[0].inclusive = ceil(round(builder->values[0].inclusive * 1e3) / 1e3);
    index_free(&builder->rows);
    builder->rows = (struct index){0};
    /* ParaProf opens on the longest phase, which should be the whole run. */
    bool is_phase = builder->tau->has_phases || builder->tau->is_by_phase;
    size_t row = row_named(builder, TAU_ROOT, is_phase ? "TAU_DEFAULT|TAU_PHASE" : "TAU_DEFAULT");
    add_to_row(builder, row, path->node.calls || path->node.ticks, true);
    builder->places[number] = (struct place){row, row, 0, (int64_t)number};
}

/* A path that is too long for a row stays in the exclusive values of the last one that has one. */
static void cut_path(struct builder *builder, const struct place *above)
{
    builder->tau->paths_cut++;
    for (size_t m = 0; above->path != NO_ROW && m < builder->tau->metrics.count; m++)
        builder->thread->timers.items[above->path].values[m].exclusive +=
            builder->values[m].inclusive;
}

static void add_path(struct builder *builder, const struct call_path *path, size_t number)
{
    int64_t parent = path->node.parent;
    const struct place *above = &builder->places[parent];
    bool is_in_phase = builder->paths.paths.items[parent].region->kind == REGION_KIND_PHASE;
    struct place *place = &builder->places[number];
    *place = (struct place){flat_row(builder, path->region), NO_ROW, above->depth + 1,
                            is_in_phase ? parent : above->phase};
    if (builder->tau->is_by_phase)
        place->path = path_row(builder, builder->places[place->phase].flat, place->flat);
    else if (above->path != NO_ROW && place->depth <= DEEPEST_PATH)
        place->path = path_row(builder, above->path, place->flat);

    uint64_t calls = path->node.calls;
    add_to_row(builder, place->flat, calls, is_first_in_row(builder, path, place->flat));
    if (place->path != NO_ROW)
        add_to_row(builder, place->path, calls, is_first_in_row(builder, path, place->path));
    else
        cut_path(builder, above);
    struct tau_timer *timers = builder->thread->timers.items;
    timers[above->flat].child_calls += calls;
    if (above->path != NO_ROW && above->path != above->flat)
        timers[above->path].child_calls += calls;
}

/* For each call path, whether it or one below it has been called: in a snapshot, some have not. */
static bool *find_called(const struct call_paths *paths)
{
    bool *is_called = allocate(paths->paths.count, sizeof *is_called);
    for (size_t i = paths->paths.count; i-- > 0;) {
        const struct profile_node *node = &paths->paths.items[i].node;
        is_called[i] |= node->calls || node->ticks;
        if (node->parent >= 0)
            is_called[node->parent] |= is_called[i];
    }
    return is_called;
}

static void add_timers(tau_threads_t *threads, struct tau_run *tau, const struct profile *profile)
{
    struct builder builder = {.tau = tau, .profile = profile, .paths = paths_of(profile)};
    builder.places = allocate(builder.paths.paths.count, sizeof *builder.places);
    builder.values = allocate(tau->metrics.count, sizeof *builder.values);
    AUTO_FREE bool *is_called = find_called(&builder.paths);
    for (size_t i = 0; i < builder.paths.paths.count; i++) {
        const struct call_path *path = &builder.paths.paths.items[i];
        builder.thread = &threads->items[path->node.thread];
        find_values(&builder, path);
        if (path->node.parent < 0)
            add_root(&builder, path, i);
        else if (is_called[i])
            add_path(&builder, path, i);
    }
    index_free(&builder.rows);
    free(builder.values);
    free(builder.places);
    paths_free(&builder.paths);
}

static void add_events(tau_threads_t *threads, struct tau_run *tau, const struct profile *profile)
{
    event_rows_t rows = event_rows_of(profile);
    FOR_EACH (row, rows) {
        AUTO_FREE char *label = event_row_label(row);
        *ARRAY_ADD(threads->items[row->thread].events) =
            (struct tau_event){text_copy(namer_form(&tau->event_names, label)), row->values};
    }
    event_rows_free(&rows);
}

/* Only the number and the sum of the sizes are known, so the mean stands for the extremes. */
static void add_messages(struct tau_thread *thread, const char *name, uint64_t count,
                         uint64_t bytes)
{
    if (!count)
        return;
    double mean = (double)bytes / (double)count;
    *ARRAY_ADD(thread->events) = (struct tau_event){text_copy(name), {count, mean, mean, mean, 0}};
}

/* ParaProf looks for the matrix on each rank's first thread. */
static void add_traffic(struct tau_thread *first, const struct profile *profile)
{
    struct profile_peer all = {0};
    FOR_EACH (peer, profile->peers) {
        AUTO_FREE char *name = text_format(TAU_MATRIX_EVENT "%" PRId64, peer->peer);
        if (peer->peer >= 0)
            add_messages(first, name, peer->sends, peer->sent);
        all.sends += peer->sends;
        all.sent += peer->sent;
        all.receives += peer->receives;
        all.received += peer->received;
    }
    add_messages(first, TAU_SENT_EVENT, all.sends, all.sent);
    add_messages(first, TAU_RECEIVED_EVENT, all.receives, all.received);
}

tau_threads_t tau_threads_of(struct tau_run *tau, const struct profile *profile)
{
    tau_threads_t threads = {0};
    do
        ARRAY_ADD(threads);
    while (threads.count < profile->threads.count);
    add_timers(&threads, tau, profile);
    add_events(&threads, tau, profile);
    add_traffic(&threads.items[0], profile);
    return threads;
}

void tau_threads_free(tau_threads_t *threads)
{
    FOR_EACH (thread, *threads) {
        FOR_EACH (timer, thread->timers) {
            free(timer->name);
            free(timer->groups);
            free(timer->values);
        }
        FOR_EACH (event, thread->events)
            free(event->name);
        ARRAY_FREE(thread->timers);
        ARRAY_FREE(thread->events);
    }
    ARRAY_FREE(*threads);
}
