#include "store/store.h"

#include "format/record_xml.h"
#include "store/pieces.h"
#include "store/schema.h"
#include "store/search.h"
#include "store/summaries.h"
#include "support/settings.h"
#include "system/output.h"

#include <inttypes.h>
#include <string.h>

#define NAME_PREFIX "db:"

struct store {
    struct sql sql;
};

static char *default_location(struct error *error)
{
    const char *named = getenv(VARIABLE_DB), *data = getenv("XDG_DATA_HOME");
    const char *home = getenv("HOME");
    if (named && *named)
        return text_copy(named);
    if (data && data[0] == '/')
        return text_format("%s/perigee/runs.db", data);
    if (home && *home)
        return text_format("%s/.local/share/perigee/runs.db", home);
    fail(error, "HOME is not set, so the database must be named, by --db or " VARIABLE_DB);
    return NULL;
}

struct store *store_open(const char *location, enum store_use use, struct error *error)
{
    AUTO_FREE char *chosen = location && *location ? text_copy(location) : default_location(error);
    struct store *store = allocate(1, sizeof *store);
    if (chosen && sql_open(&store->sql, chosen, use == STORE_WRITING, error) &&
        schema_prepare(&store->sql, use == STORE_WRITING, error))
        return store;
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (store)
        sql_close(&store->sql);
    free(store);
}

const char *store_name(const struct store *store)
{
    return store->sql.name;
}

char *stored_name(int64_t id)
{
    return text_format(NAME_PREFIX "%" PRId64, id);
}

bool parse_stored_name(const char *name, int64_t *id)
{
    return name && text_starts_with(name, NAME_PREFIX) &&
           parse_signed(name + strlen(NAME_PREFIX), id);
}

/* ---- Reading ---- */

bool store_search(struct store *store, const strings_t *conditions, stored_runs_t *runs,
                  struct error *error)
{
    *runs = (stored_runs_t){0};
    schema_begin_reading(&store->sql);
    search_runs(&store->sql, conditions ? conditions : &(strings_t){0}, runs);
    return sql_end(&store->sql, error);
}

void stored_runs_free(stored_runs_t *runs)
{
    FOR_EACH (run, *runs) {
        char *texts[] = {run->application, run->experiment, run->name,  run->start,
                         run->revision,    run->machine,    run->status};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            free(texts[i]);
    }
    ARRAY_FREE(*runs);
}

bool store_digest(struct store *store, int64_t id, struct digest *digest, struct error *error)
{
    schema_begin_reading(&store->sql);
    summaries_load(&store->sql, id, digest);
    return sql_end(&store->sql, error);
}

/* The caller frees the record even after a failure. */
static bool unpack(struct store *store, int64_t id, const char *folder, struct record *record,
                   struct error *error)
{
    schema_begin_reading(&store->sql);
    summaries_load_record(&store->sql, id, record);
    pieces_unpack(&store->sql, id, folder);
    return sql_end(&store->sql, error);
}

bool store_get(struct store *store, int64_t id, const char *path, struct error *error)
{
    struct output_folder folder;
    struct record record;
    if (!output_folder_open(&folder, path, error))
        return false;
    bool is_unpacked = unpack(store, id, folder.temporary, &record, error);
    record_free(&record);
    return output_folder_close(&folder, is_unpacked, error);
}

bool store_open_run(struct store *store, int64_t id, struct run *run, struct error *error)
{
    struct scratch scratch;
    struct record record = {0};
    if (!scratch_open(&scratch, error))
        return false;
    AUTO_FREE char *name = stored_name(id);
    AUTO_FREE char *path = text_format("%s/%s", scratch.path, name);
    if (!make_directories(path, error) || !unpack(store, id, path, &record, error) ||
        !run_open(path, run, error)) {
        record_free(&record);
        scratch_close(&scratch);
        return false;
    }
    /* The files lack the terms that were given when the run was added. */
    record_free(&run->record);
    run->record = record;
    run->has_final_record = true;
    run->scratch = scratch;
    free(run->name);
    run->name = text_copy(name);
    return true;
}

/* ---- Writing ---- */

/* What is known of a run before the database is locked. */
struct parcel {
    struct digest digest;
    struct packing_list files;
    const char *fingerprint;
    const terms_t *terms;
};

static struct buffer xml_of(struct sql *sql, struct record *record)
{
    struct buffer xml = {0};
    struct error error;
    if (!record_to_xml(record, &xml, &error))
        sql_fail(sql, "%s", error.text);
    return xml;
}

static bool changes_record(const struct record *record, const terms_t *terms)
{
    FOR_EACH (term, *terms)
        if (!text_equal(terms_value(&record->terms, term->key), term->value))
            return true;
    return false;
}

static int64_t write_run(struct sql *sql, int64_t id, const struct parcel *parcel,
                         struct digest *digest, const char *kept_checksum)
{
    record_overlay(&digest->record, parcel->terms);
    struct buffer xml = xml_of(sql, &digest->record);
    if (id && !kept_checksum)
        sql_run(sql, "DELETE FROM pieces WHERE run_id = ?", VALUES(INTEGER_VALUE(id)));
    id = summaries_store(sql, id, parcel->fingerprint, digest);
    struct checksum checksum = {0};
    if (!kept_checksum)
        checksum = parcel->files.folder ? pieces_store(sql, id, &parcel->files)
                                        : pieces_store_record(sql, id, &xml);
    summaries_store_record(sql, id, &xml, kept_checksum ? kept_checksum : checksum.text);
    free(xml.bytes);
    return id;
}

/* A run that is there keeps its id and the terms that it was given, and never loses its profiles.
 */
static enum addition_effect update_run(struct sql *sql, int64_t id, const char *checksum,
                                       struct parcel *parcel)
{
    struct digest stored;
    summaries_load(sql, id, &stored);
    const bool has_new_files =
        parcel->digest.ranks_read && !text_equal(checksum, parcel->files.checksum.text);
    const bool is_changed = has_new_files || changes_record(&stored.record, parcel->terms);
    if (has_new_files) {
        record_free(&parcel->digest.record);
        parcel->digest.record = stored.record;
        stored.record = (struct record){0};
        write_run(sql, id, parcel, &parcel->digest, NULL);
    } else if (is_changed) {
        bool is_record_alone = !stored.ranks_read && !parcel->files.folder;
        write_run(sql, id, parcel, &stored, is_record_alone ? NULL : checksum);
    }
    digest_free(&stored);
    return is_changed ? RUN_UPDATED : RUN_WAS_THERE;
}

static bool deliver(struct sql *sql, struct parcel *parcel, struct addition *addition,
                    struct error *error)
{
    schema_begin_writing(sql, parcel->fingerprint);
    struct sql_rows rows = sql_query(
        sql, "SELECT id, checksum FROM runs JOIN records ON run_id = id WHERE fingerprint = ?",
        VALUES(TEXT_VALUE(parcel->fingerprint)));
    /* A record that `get` wrote is not the folder from which it first came. */
    if (!rows.count && !parcel->digest.ranks_read) {
        sql_rows_free(&rows);
        rows = sql_query(sql, "SELECT run_id, checksum FROM records WHERE checksum = ?",
                         VALUES(TEXT_VALUE(parcel->files.checksum.text)));
    }
    *addition = (struct addition){.effect = RUN_ADDED};
    if (rows.count) {
        addition->id = cell_integer(&rows.cells.items[0]);
        addition->effect = update_run(sql, addition->id, cell_text(&rows.cells.items[1]), parcel);
    } else {
        addition->id = write_run(sql, 0, parcel, &parcel->digest, NULL);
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

/* `fingerprint` is NULL unless the run comes from another database. */
static bool add_run(struct store *store, struct run *run, const terms_t *terms, bool is_record_only,
                    const char *fingerprint, struct addition *addition, struct error *error)
{
    struct parcel parcel = {.terms = terms};
    bool is_added =
        is_finished(run, error) && packing_list_of(&store->sql, run->path, &parcel.files, error);
    parcel.fingerprint = fingerprint ? fingerprint : parcel.files.fingerprint.text;
    if (is_added && is_record_only) {
        is_added = run_record(run)->terms.count || run_has_ranks(run, error);
        digest_of_record(run, &parcel.digest);
        parcel.files.folder = NULL;
    } else if (is_added) {
        is_added = digest_of(run, NULL, &parcel.digest, error);
    }
    is_added = is_added && deliver(&store->sql, &parcel, addition, error);
    digest_free(&parcel.digest);
    strings_free(&parcel.files.paths);
    return is_added;
}

bool store_add(struct store *store, struct run *run, const terms_t *terms, bool is_record_only,
               struct addition *addition, struct error *error)
{
    return add_run(store, run, terms, is_record_only, NULL, addition, error);
}

static bool varies_by_rank(const struct record *record, const char *key)
{
    FOR_EACH (term, record->terms)
        if (term->ranks.count && text_equal(term->key, key))
            return true;
    return false;
}

bool store_copy(struct store *from, int64_t id, struct store *to, const terms_t *terms,
                bool is_record_only, struct addition *addition, struct error *error)
{
    schema_begin_reading(&from->sql);
    struct sql_rows rows = sql_query(&from->sql, "SELECT fingerprint FROM runs WHERE id = ?",
                                     VALUES(INTEGER_VALUE(id)));
    struct run run;
    bool is_copied = sql_end(&from->sql, error) && store_open_run(from, id, &run, error);
    if (is_copied) {
        /* If the run is there already, these are what it may lack. */
        terms_t given = {0};
        FOR_EACH (term, run.record.terms)
            if (term->origin == FROM_USER && !terms_value(terms, term->key) &&
                !varies_by_rank(&run.record, term->key))
                terms_add_copy(&given, term);
        FOR_EACH (term, *terms)
            terms_add_copy(&given, term);
        is_copied = add_run(to, &run, &given, is_record_only,
                            rows.count ? cell_text(rows.cells.items) : NULL, addition, error);
        terms_free(&given);
        run_close(&run);
    }
    sql_rows_free(&rows);
    return is_copied;
}

char *addition_text(const struct store *store, const char *run, const struct addition *addition)
{
    static const char *const effects[] = {[RUN_ADDED] = "is stored",
                                          [RUN_WAS_THERE] = "was stored already",
                                          [RUN_UPDATED] = "was stored already, and is updated"};
    AUTO_FREE char *name = stored_name(addition->id);
    return text_format("%s %s: it is %s in %s", run, effects[addition->effect], name,
                       store_name(store));
}

bool store_remove(struct store *store, const int64_t *ids, size_t count, struct error *error)
{
    struct sql *sql = &store->sql;
    schema_begin_writing(sql, "removal");
    for (size_t i = 0; i < count; i++)
        if (!sql_integer(sql, "SELECT 1 FROM runs WHERE id = ?", VALUES(INTEGER_VALUE(ids[i]))))
            sql_fail(sql, "%s has no run db:%" PRId64 "; nothing was removed", sql->name, ids[i]);
    for (size_t i = 0; i < count; i++)
        sql_run(sql, "DELETE FROM runs WHERE id = ?", VALUES(INTEGER_VALUE(ids[i])));
    if (!sql_end(sql, error))
        return false;
    sql_shrink(sql);
    return true;
}
