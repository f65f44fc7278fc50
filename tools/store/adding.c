#include "store/adding.h"

#include "format/record_xml.h"
#include "store/merging.h"
#include "store/pieces.h"
#include "store/schema.h"
#include "store/summaries.h"

#include <inttypes.h>
#include <stdio.h>

#define SELECT_ENTRY "SELECT id, checksum, fingerprint FROM runs JOIN records ON run_id = id"

/* What is known of a run before the database is locked. */
struct parcel {
    const struct adding_options *options;
    struct digest digest;
    struct packing_list files;
    struct file_sums sums;
    const char *fingerprint;
    bool is_copy;
};

/* "a, b, c and 4 more" */
static char *first_names(const strings_t *names)
{
    enum {
        MOST_NAMED = 3
    };
    char *first =
        strings_join(&(strings_t){names->items, LESSER(names->count, MOST_NAMED), 0}, ", ");
    AUTO_FREE char *some = names->count > MOST_NAMED ? first : NULL;
    return some ? text_format("%s and %zu more", some, names->count - MOST_NAMED) : first;
}

/* Keeps the record. Without a `checksum` of files that the run has, the record is its one file. */
static void write_record(struct sql *sql, int64_t id, struct record *record, const char *checksum)
{
    struct buffer xml = {0};
    struct error error;
    if (!record_to_xml(record, &xml, &error))
        sql_fail(sql, "%s", error.text);
    const struct checksum own =
        checksum ? (struct checksum){0} : pieces_store_record(sql, id, &xml);
    summaries_store_record(sql, id, &xml, checksum ? checksum : own.text);
    free(xml.bytes);
}

static int64_t insert_run(struct sql *sql, struct parcel *parcel)
{
    const char *checksum = parcel->options->is_record_only ? NULL : parcel->sums.checksum.text;
    record_overlay(&parcel->digest.record, &parcel->options->terms);
    const int64_t id = summaries_store(sql, 0, parcel->fingerprint, &parcel->digest);
    if (checksum && !text_equal(pieces_store(sql, id, &parcel->files).text, checksum))
        sql_fail(sql, "%s changed while it was being stored; try again", parcel->files.folder);
    write_record(sql, id, &parcel->digest.record, checksum);
    return id;
}

/* ---- A run that is there ---- */

struct entry {
    int64_t id;
    struct digest digest;
    struct checksum checksum;
    bool is_record_alone;
};

static bool varies_by_rank(const struct record *record, const char *key)
{
    FOR_EACH (term, record->terms)
        if (term->ranks.count && text_equal(term->key, key))
            return true;
    return false;
}

static bool was_set_by_user(const struct record *record, const char *key)
{
    FOR_EACH (term, record->terms)
        if (term->origin == FROM_USER && text_equal(term->key, key))
            return true;
    return false;
}

/* A copy brings the terms that were set in its own database, but not over those set in this one. */
static terms_t terms_to_set(const struct entry *entry, const struct parcel *parcel)
{
    const struct record *ours = &entry->digest.record, *theirs = &parcel->digest.record;
    terms_t terms = {0};
    FOR_EACH (term, theirs->terms) {
        if (!parcel->is_copy || term->origin != FROM_USER || varies_by_rank(theirs, term->key) ||
            terms_value(&parcel->options->terms, term->key))
            continue;
        if (!was_set_by_user(ours, term->key))
            terms_add_copy(&terms, term);
        else if (!text_equal(terms_value(&ours->terms, term->key), term->value))
            say("db:%" PRId64 " keeps its own %s; --set would change it", entry->id, term->key);
    }
    FOR_EACH (term, parcel->options->terms)
        terms_add_copy(&terms, term);
    return terms;
}

static bool gain_terms(struct entry *entry, const struct parcel *parcel)
{
    terms_t terms = terms_to_set(entry, parcel);
    bool is_changed = false;
    FOR_EACH (term, terms)
        is_changed |= !text_equal(terms_value(&entry->digest.record.terms, term->key), term->value);
    record_overlay(&entry->digest.record, &terms);
    terms_free(&terms);
    return is_changed;
}

/* The figures become those of the folder. The record stays, with the terms that it was given. */
static bool sum_up_again(struct entry *entry, const char *folder, struct error *error)
{
    struct run run;
    struct digest digest;
    if (!run_open(folder, &run, error))
        return false;
    const bool is_summed = digest_of(&run, NULL, WITH_ALL_FIGURES, &digest, error);
    run_close(&run);
    record_free(&digest.record);
    digest.record = entry->digest.record;
    entry->digest.record = (struct record){0};
    digest_free(&entry->digest);
    entry->digest = digest;
    return is_summed;
}

static bool store_merged(struct sql *sql, struct entry *entry, const char *folder,
                         struct error *error)
{
    struct packing_list files;
    bool is_listed = packing_list_of_copy(folder, &files, error);
    if (is_listed)
        entry->checksum = pieces_store(sql, entry->id, &files);
    packing_list_free(&files);
    return is_listed;
}

static bool gain_files(struct sql *sql, struct entry *entry, const struct parcel *parcel)
{
    struct scratch scratch;
    struct gains gains = {0};
    struct error error;
    bool is_done = scratch_open(&scratch, &error);
    /* A record alone was only standing in for the run's files. */
    if (is_done && !entry->is_record_alone)
        pieces_unpack(sql, entry->id, scratch.path);
    is_done =
        is_done && (sql->has_failed || merge_files(scratch.path, &parcel->files, &gains, &error));
    if (is_done && gains.has_files) {
        is_done = sum_up_again(entry, scratch.path, &error) &&
                  store_merged(sql, entry, scratch.path, &error);
        entry->is_record_alone = false;
    }
    AUTO_FREE char *kept = first_names(&gains.kept);
    if (!is_done)
        sql_fail(sql, "%s", error.text);
    else if (gains.kept.count)
        say("db:%" PRId64 " keeps its own %s: what is offered lacks some of the stored bytes, or "
            "is damaged",
            entry->id, kept);
    strings_free(&gains.kept);
    scratch_close(&scratch);
    return gains.has_files;
}

static enum addition_effect update_run(struct sql *sql, int64_t id, const char *checksum,
                                       const struct parcel *parcel)
{
    struct entry entry = {.id = id, .is_record_alone = !pieces_go_beyond_record(sql, id)};
    snprintf(entry.checksum.text, sizeof entry.checksum.text, "%s", checksum);
    summaries_load(sql, id, &entry.digest);
    const bool offers_files = !parcel->options->is_record_only &&
                              (parcel->digest.ranks_read || parcel->files.paths.count > 1);
    bool is_changed = offers_files && !text_equal(checksum, parcel->sums.checksum.text) &&
                      gain_files(sql, &entry, parcel);
    is_changed |= gain_terms(&entry, parcel);
    if (is_changed) {
        summaries_store(sql, id, parcel->fingerprint, &entry.digest);
        write_record(sql, id, &entry.digest.record,
                     entry.is_record_alone ? NULL : entry.checksum.text);
    }
    /* The same files give more figures to a Perigee that knows more. */
    if (offers_files && text_equal(checksum, parcel->sums.checksum.text))
        is_changed |= summaries_gain_figures(sql, id, &parcel->digest.figures);
    digest_free(&entry.digest);
    return is_changed ? RUN_UPDATED : RUN_WAS_THERE;
}

/* ---- Either ---- */

static bool deliver(struct sql *sql, struct parcel *parcel, struct addition *addition,
                    struct error *error)
{
    schema_begin_writing(sql, parcel->fingerprint);
    struct sql_rows rows = sql_query(sql, SELECT_ENTRY " WHERE fingerprint = ?",
                                     VALUES(TEXT_VALUE(parcel->fingerprint)));
    /* A record that `get` wrote is not the folder from which it first came. */
    if (!rows.count && !parcel->digest.ranks_read) {
        sql_rows_free(&rows);
        rows = sql_query(sql, SELECT_ENTRY " WHERE checksum = ?",
                         VALUES(TEXT_VALUE(parcel->sums.checksum.text)));
    }
    if (rows.count) {
        const struct buffer *row = rows.cells.items;
        parcel->fingerprint = cell_text(&row[2]);
        addition->id = cell_integer(&row[0]);
        addition->effect = update_run(sql, addition->id, cell_text(&row[1]), parcel);
    } else {
        *addition = (struct addition){insert_run(sql, parcel), RUN_ADDED};
    }
    sql_rows_free(&rows);
    return sql_end(sql, error);
}

static bool is_finished(const struct run *run, struct error *error)
{
    FOR_EACH (member, run->roster.members)
        if (member->is_image)
            return fail(error, "%s is not finished; wait for its job, or run perigee recover",
                        run->name);
    return true;
}

bool add_run(struct sql *sql, struct run *run, const struct adding_options *options,
             const char *fingerprint, struct addition *addition, struct error *error)
{
    struct parcel parcel = {.options = options, .is_copy = fingerprint != NULL};
    parcel.fingerprint = fingerprint ? fingerprint : parcel.sums.fingerprint.text;
    bool is_added = is_finished(run, error) &&
                    (parcel.is_copy ? packing_list_of_copy(run->path, &parcel.files, error)
                                    : packing_list_of(run->path, &options->included, sql->name,
                                                      &parcel.files, error)) &&
                    pieces_sum(&parcel.files, &parcel.sums, error);
    if (is_added && options->is_record_only) {
        is_added = run_record(run)->terms.count || run_has_ranks(run, error);
        digest_of_record(run, &parcel.digest);
    } else if (is_added) {
        is_added = digest_of(run, NULL, WITH_ALL_FIGURES, &parcel.digest, error);
    }
    is_added = is_added && deliver(sql, &parcel, addition, error);
    if (is_added && parcel.files.left_out.count && !options->is_record_only) {
        AUTO_FREE char *names = first_names(&parcel.files.left_out);
        say("left out, since they are not the run's own: %s; db add --include PATH stores one",
            names);
    }
    digest_free(&parcel.digest);
    packing_list_free(&parcel.files);
    return is_added;
}
