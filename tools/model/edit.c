#include "model/edit.h"

#include "format/record_xml.h"
#include "model/recovery.h"

#include <unistd.h>

static bool has_key(const struct term *term, const void *key)
{
    return text_equal(term->key, key);
}

static bool has_lost_its_ranks(const struct term *term, const void *unused)
{
    (void)unused;
    return term->value == NULL;
}

/* Gives some ranks a value. The others keep theirs. */
static void set_for_ranks(struct record *record, const struct term *new)
{
    FOR_EACH (term, record->terms) {
        if (!text_equal(term->key, new->key) || term->ranks.count == 0)
            continue;
        rank_set_t kept = {0};
        FOR_EACH_RANK (rank, term->ranks)
            if (!rank_set_has(&new->ranks, rank))
                rank_set_add(&kept, rank);
        ARRAY_FREE(term->ranks);
        term->ranks = kept;
        if (kept.count == 0) {
            free(term->value);
            term->value = NULL;
        }
    }
    terms_remove_if(&record->terms, has_lost_its_ranks, NULL);
    terms_add_copy(&record->terms, new);
}

static bool edit_record(struct run *run, const terms_t *terms, struct error *error)
{
    struct record *record = run_record(run);
    FOR_EACH (term, *terms) {
        if (term->ranks.count) {
            set_for_ranks(record, term);
        } else {
            terms_remove_if(&record->terms, has_key, term->key);
            terms_add_copy(&record->terms, term);
        }
    }
    AUTO_FREE char *path = record_path(run->path);
    return record_write(record, path, error);
}

/* The last rank will write run.xml anew, and looks for these. */
static bool keep_for_later(struct run *run, const terms_t *terms, struct error *error)
{
    FOR_EACH (term, *terms)
        if (term->ranks.count)
            return fail(error,
                        "%s: terms for single ranks need a complete record; wait for the job "
                        "to end, or run perigee recover",
                        run->path);
    return run_keep_terms(run->path, terms, FROM_USER, error);
}

bool run_add_terms(const char *path, const terms_t *terms, struct error *error)
{
    int lock = run_lock(path);
    struct run run;
    bool is_added = run_open(path, &run, error);
    if (is_added) {
        if (run.record_problem)
            is_added = fail(error, "%s", run.record_problem);
        else
            is_added = (run.has_final_record ? edit_record : keep_for_later)(&run, terms, error);
        run_close(&run);
    }
    if (lock >= 0)
        close(lock);
    return is_added;
}
