#include "dashboard/history.h"

#include "dashboard/causes.h"

#include <string.h>

double measure_of(const struct digest *digest, enum measure measure)
{
    const double values[] = {[MEASURE_TIME] = digest->whole,
                             [MEASURE_EFFICIENCY] = digest->parallel,
                             [MEASURE_MEMORY] = digest->peak_resident};
    return values[measure];
}

const char *why_left_out(const struct digest *digest)
{
    const char *status = terms_value(&digest->record.terms, "run.job_completion_status");
    if (status && !text_equal(status, job_status_names[JOB_COMPLETED]))
        return status;
    return digest->ranks_read && digest->ranks_read < digest->ranks ? "partial" : NULL;
}

char *revision_name(const struct digest *digest)
{
    const terms_t *terms = &digest->record.terms;
    const char *commit = terms_value(terms, "application.vcs.revision");
    const char *version = terms_value(terms, "application.version");
    bool is_dirty = text_equal(terms_value(terms, "application.vcs.dirty"), "true");
    if (commit)
        return text_format("%s%s", commit, is_dirty ? "+" : "");
    return version ? text_copy(version) : NULL;
}

static struct series *series_for(struct history *history, struct index *keys,
                                 struct history_run *run)
{
    const terms_t *terms = &run->digest.record.terms;
    struct series own = {.first = run,
                         .machine = terms_value(terms, "system.machine"),
                         .ranks = run->digest.ranks,
                         .threads = 1};
    parse_signed(terms_value(terms, "run.threads_per_process"), &own.threads);
    AUTO_FREE char *key =
        text_format("%s\1%s\1%s\1%lld\1%lld", run->stored->application, run->stored->experiment,
                    own.machine ? own.machine : "", (long long)own.ranks, (long long)own.threads);
    struct series *series = INDEXED_BY_TEXT(history->series, *keys, key);
    if (!series->first)
        *series = own;
    run->series = (size_t)(series - history->series.items);
    return series;
}

/* As listed; else by the first run, whether or not that one counts. */
static size_t order_of(const struct history_run *run, const struct index *listed,
                       struct index *seen)
{
    AUTO_FREE char *name = revision_name(&run->digest);
    size_t place = name ? index_find(listed, name, strlen(name)) : INDEX_ABSENT;
    AUTO_FREE char *key = name ? text_format("%s\1%s", run->stored->application, name)
                               : text_format("%lld", (long long)run->stored->id);
    return place != INDEX_ABSENT ? place : listed->keys.count + index_add_text(seen, key);
}

static void add_to_revision(struct series *series, size_t order, const struct history_run *run)
{
    size_t place = 0;
    while (place < series->revisions.count && series->revisions.items[place].order != order)
        place++;
    if (place == series->revisions.count)
        ARRAY_ADD(series->revisions)->order = order;
    *ARRAY_ADD(series->revisions.items[place].runs) = run;
}

static int compare_revisions(const void *left, const void *right)
{
    const struct revision *a = left, *b = right;
    return ORDER_OF(a->order, b->order);
}

static double median_of_runs(const struct revision *revision, enum measure measure)
{
    AUTO_FREE double *values = allocate(revision->runs.count, sizeof *values);
    for (size_t i = 0; i < revision->runs.count; i++)
        values[i] = measure_of(&revision->runs.items[i]->digest, measure);
    return median_of(values, revision->runs.count);
}

/* Passes over the revisions at which this was not measured. */
static void find_changes(struct series *series, enum measure measure, double least)
{
    AUTO_FREE double *values = allocate(series->revisions.count + 1, sizeof *values);
    AUTO_FREE size_t *places = allocate(series->revisions.count + 1, sizeof *places);
    size_t count = 0;
    FOR_EACH (revision, series->revisions) {
        values[count] = revision->values[measure] = median_of_runs(revision, measure);
        places[count] = (size_t)(revision - series->revisions.items);
        count += values[count] > 0;
    }
    series->noise[measure] = noise_of(values, count);
    steps_t steps = steps_in(values, count, least);
    FOR_EACH (step, steps) {
        struct change *change = ARRAY_ADD(series->changes);
        change->measure = measure;
        change->step = (struct step){places[step->from], places[step->at], places[step->to - 1] + 1,
                                     step->before, step->after};
    }
    ARRAY_FREE(steps);
}

void history_analyse(struct history *history, struct store *store)
{
    struct index keys = {0}, seen = {0};
    FOR_EACH (run, history->runs) {
        struct series *series = series_for(history, &keys, run);
        size_t order = order_of(run, &history->listed, &seen);
        if (!why_left_out(&run->digest))
            add_to_revision(series, order, run);
    }
    index_free(&keys);
    index_free(&seen);
    FOR_EACH (series, history->series) {
        ARRAY_SORT(series->revisions, compare_revisions);
        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
            find_changes(series, measure, history->least_change);
        FOR_EACH (change, series->changes)
            find_causes(series, store, change);
    }
}

void history_free(struct history *history)
{
    FOR_EACH (series, history->series) {
        FOR_EACH (revision, series->revisions)
            ARRAY_FREE(revision->runs);
        FOR_EACH (change, series->changes) {
            FOR_EACH (cause, change->causes)
                free(cause->region);
            ARRAY_FREE(change->causes);
        }
        ARRAY_FREE(series->revisions);
        ARRAY_FREE(series->changes);
    }
    FOR_EACH (run, history->runs) {
        digest_free(&run->digest);
        free(run->page);
    }
    ARRAY_FREE(history->series);
    ARRAY_FREE(history->runs);
    index_free(&history->listed);
}
