#include "config.h"
#include "store/sql.h"

#ifdef SQLITE_SONAME

#include "support/files.h"
#include "system/optional_library.h"

#include <errno.h>
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

/* The statements need SQLite 3.20. An older one has no sqlite3_prepare_v3, and is passed over. */
#define FUNCTIONS(X)         \
    X(sqlite3_open_v2)       \
    X(sqlite3_close)         \
    X(sqlite3_busy_timeout)  \
    X(sqlite3_errmsg)        \
    X(sqlite3_errcode)       \
    X(sqlite3_system_errno)  \
    X(sqlite3_exec)          \
    X(sqlite3_prepare_v3)    \
    X(sqlite3_bind_int64)    \
    X(sqlite3_bind_double)   \
    X(sqlite3_bind_text)     \
    X(sqlite3_bind_blob)     \
    X(sqlite3_step)          \
    X(sqlite3_column_count)  \
    X(sqlite3_column_type)   \
    X(sqlite3_column_double) \
    X(sqlite3_column_blob)   \
    X(sqlite3_column_bytes)  \
    X(sqlite3_finalize)

static struct {
    FUNCTIONS(FUNCTION_POINTER)
} library;

/* SQLite's own words for trouble with a file, such as "disk I/O error", give no cause. */
static bool fail_as_told(sqlite3 *database, struct error *error)
{
    int status = library.sqlite3_errcode(database);
    int cause = database && (status == SQLITE_IOERR || status == SQLITE_CANTOPEN)
                    ? library.sqlite3_system_errno(database)
                    : 0;
    return fail(error, "%s%s%s", library.sqlite3_errmsg(database), cause ? ": " : "",
                cause ? strerror(cause) : "");
}

/* The journal stays the default one, since a write-ahead log does not work across hosts. */
static bool open_file(struct sql *sql, const char *location, bool may_create, struct error *error)
{
    enum {
        PATIENCE_MS = 10 * 60 * 1000
    };
    const struct wanted_symbol symbols[] = {FUNCTIONS(WANTED_FUNCTION)};
    if (!optional_library_load(SQLITE_SONAME, SQLITE_DIRECTORY "/" SQLITE_SONAME, symbols,
                               COUNT_OF(symbols), error))
        return false;
    sql->name = text_copy(location);
    if (!may_create && access(location, R_OK))
        return fail(error, "%s: %s", location,
                    errno == ENOENT ? "there is no such database; perigee db add makes one"
                                    : strerror(errno));
    /* To SQLite, ":memory:" and "file:..." are not the names of files. */
    AUTO_FREE char *path = text_format("%s%s", location[0] == '/' ? "" : "./", location);
    AUTO_FREE char *folder = text_copy_bytes(path, (size_t)(base_name(path) - path));
    if (!file_exists(folder) && !make_directories(folder, error))
        return false;

    /* A reader too asks for the right to write, to undo what a killed writer left. */
    sqlite3 *database = NULL;
    int status = library.sqlite3_open_v2(
        path, &database, SQLITE_OPEN_READWRITE | (may_create ? SQLITE_OPEN_CREATE : 0), NULL);
    sql->connection = database;
    /* Some builds wipe what is deleted, so that removing a run takes a journal as large as it. */
    const char *settings = "PRAGMA foreign_keys = ON; PRAGMA secure_delete = FAST";
    if (!status && !library.sqlite3_busy_timeout(database, PATIENCE_MS) &&
        !library.sqlite3_exec(database, settings, NULL, NULL, NULL))
        return true;
    fail_as_told(database, error);
    return fail(error, "%s: %s", location, error->text);
}

static int bind_value(sqlite3_stmt *statement, int position, const struct sql_value *value)
{
    switch (value->type) {
    case SQL_INTEGER:
        return library.sqlite3_bind_int64(statement, position, value->integer);
    case SQL_NUMBER:
        return library.sqlite3_bind_double(statement, position, value->number);
    case SQL_TEXT:
        return library.sqlite3_bind_text(statement, position, value->bytes, -1, NULL);
    case SQL_BYTES:
        return library.sqlite3_bind_blob(statement, position, value->bytes, (int)value->length,
                                         NULL);
    default:
        return SQLITE_OK;
    }
}

static void add_row(sqlite3 *database, sqlite3_stmt *statement, struct sql_rows *rows)
{
    rows->columns = (size_t)library.sqlite3_column_count(statement);
    rows->count++;
    for (int column = 0; column < (int)rows->columns; column++) {
        struct buffer *cell = ARRAY_ADD(rows->cells);
        int type = library.sqlite3_column_type(statement, column);
        if (type == SQLITE_FLOAT) {
            /* SQLite's own text has only 15 digits. */
            buffer_add_number(cell, library.sqlite3_column_double(statement, column));
        } else if (type != SQLITE_NULL) {
            const char *bytes = library.sqlite3_column_blob(statement, column);
            if (!bytes && library.sqlite3_errcode(database) == SQLITE_NOMEM)
                out_of_memory();
            int length = library.sqlite3_column_bytes(statement, column);
            buffer_add_bytes(cell, bytes ? bytes : "", bytes ? (size_t)length : 0);
        }
    }
}

static bool run(void *database, const char *text, const sql_values_t *values, struct sql_rows *rows,
                struct error *error)
{
    sqlite3_stmt *statement = NULL;
    int status = library.sqlite3_prepare_v3(database, text, -1, 0, &statement, NULL);
    for (size_t i = 0; status == SQLITE_OK && i < values->count; i++)
        status = bind_value(statement, (int)i + 1, &values->items[i]);
    if (status == SQLITE_OK)
        while ((status = library.sqlite3_step(statement)) == SQLITE_ROW)
            add_row(database, statement, rows);
    bool is_done = status == SQLITE_DONE || fail_as_told(database, error);
    library.sqlite3_finalize(statement);
    return is_done;
}

static void close_file(void *database)
{
    library.sqlite3_close(database);
}

const struct sql_engine sqlite_engine = {
    .open = open_file,
    .run = run,
    .close = close_file,
    .begin_reading = "BEGIN",
    .begin_writing = "BEGIN IMMEDIATE",
    .count_tables = "SELECT count(*) FROM sqlite_master WHERE name = ?",
    .allow_shrinking = "PRAGMA auto_vacuum = INCREMENTAL",
    /* A few pages at a time keep the journal small. */
    .shrink = "PRAGMA incremental_vacuum(4096)",
    .serial_type = "INTEGER PRIMARY KEY AUTOINCREMENT",
    .text_type = "TEXT",
    .bytes_type = "BLOB",
};

#else

static bool refuse(struct sql *sql, const char *location, bool may_create, struct error *error)
{
    (void)sql, (void)location, (void)may_create;
    return fail(error, "this Perigee was built without SQLite (Debian: libsqlite3-dev)");
}

const struct sql_engine sqlite_engine = {.open = refuse};

#endif
