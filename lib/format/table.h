/* Gzipped text tables: the encoding of profiles and of the small files beside them.
 * A file's contents are a struct of ARRAYs, and a layout says which columns each row has. */
#pragma once

#include "metadata/privacy.h"
#include "support/error.h"
#include "support/text.h"

/* Readers refuse a file larger than this, packed or unpacked. */
#define TABLE_FILE_LIMIT ((size_t)2 << 30)

enum column_type {
    COLUMN_UNSIGNED, /* uint64_t */
    COLUMN_SIGNED,   /* int64_t */
    COLUMN_REAL,     /* double */
    COLUMN_TEXT,     /* char *, owned; NULL is written as empty */
    COLUMN_WORD,     /* an enum, written as one of `words` */
};

struct column {
    const char *name;
    size_t offset;
    const char *const *words;
    /* If it holds the position of a row: the offset of that row's table, which is not 0. */
    size_t refers_to;
    enum column_type type;
    enum reveals reveals;
    /* Left out of a file if it is zero or empty in every row. Such text reads as NULL. */
    bool is_optional;
};

/* The last arguments are the type, and then what the column reveals. Without that, it
 * is left out of anonymised copies. */
// clang-format off
#define COLUMN_AT(label, row, field, optional, ...) \
    {.name = #label, .offset = offsetof(struct row, field), .is_optional = optional, __VA_ARGS__}
// clang-format on
#define COLUMN(row, field, ...) COLUMN_AT(field, row, field, false, .type = COLUMN_##__VA_ARGS__)
#define OPTIONAL_COLUMN(row, field, ...) \
    COLUMN_AT(field, row, field, true, .type = COLUMN_##__VA_ARGS__)
/* The words are Perigee's own. */
#define WORD_COLUMN(row, field, list) COLUMN(row, field, WORD, REVEALS_NOTHING, .words = (list))
#define OPTIONAL_WORD_COLUMN(row, field, list) \
    OPTIONAL_COLUMN(row, field, WORD, REVEALS_NOTHING, .words = (list))

struct table {
    const char *name;
    size_t offset, row_size;
    bool has_one_row; /* and is a plain struct, not an ARRAY */
    const struct column *columns;
    size_t column_count;
};

#define TABLE(file, field, row, columns)                                          \
    {                                                                             \
#field, offsetof(struct file, field), sizeof(struct row), false, columns, \
            COUNT_OF(columns)                                                     \
    }
#define ONE_ROW_TABLE(file, field, row, columns)                                                   \
    {                                                                                              \
#field, offsetof(struct file, field), sizeof(struct row), true, columns, COUNT_OF(columns) \
    }

struct table_list {
    const struct table *tables;
    size_t count;
};

struct layout {
    const char *kind; /* the first word of the file */
    unsigned version;
    const struct table *tables;
    size_t table_count;
    const struct table_list *const *more; /* up to a NULL; or NULL */
};

/* NULL past the last. */
const struct table *table_at(const struct layout *layout, size_t number);
struct any_array table_rows(const struct table *table, const void *contents);

/* Whether every row that a column refers to is there. */
bool tables_check_references(const struct layout *layout, const void *contents,
                             struct error *error);

/* Visits every cell of every table. */
typedef void cell_visitor(const struct column *column, void *cell, void *context);
void tables_visit(const struct layout *layout, void *contents, cell_visitor *visit, void *context);

struct buffer tables_to_text(const struct layout *layout, const void *contents);
/* Fills zeroed `contents`, or fails and leaves it empty. Destroys `text`. */
bool tables_from_text(const struct layout *layout, struct buffer *text, void *contents,
                      struct error *error);
void tables_free(const struct layout *layout, void *contents);

/* The two above, through gzip. Errors in reading name the file. */
struct buffer tables_pack(const struct layout *layout, const void *contents);
bool tables_read(const struct layout *layout, const char *path, void *contents,
                 struct error *error);
bool tables_replace(const struct layout *layout, const char *path, const void *contents,
                    struct error *error);
