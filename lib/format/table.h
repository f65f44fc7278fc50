/* Gzipped text tables: the encoding of profiles and of the small files beside them.
 * A file's contents are a struct of ARRAYs, and a layout says which columns each row has. */
#pragma once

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
    enum column_type type;
    /* Left out of a file if it is zero or empty in every row. Such text reads as NULL. */
    bool is_optional;
};

#define ANY_COLUMN(row, field, type, words, is_optional)                       \
    {                                                                          \
#field, offsetof(struct row, field), words, COLUMN_##type, is_optional \
    }
#define COLUMN(row, field, type) ANY_COLUMN(row, field, type, NULL, false)
#define WORD_COLUMN(row, field, words) ANY_COLUMN(row, field, WORD, words, false)
#define OPTIONAL_COLUMN(row, field, type) ANY_COLUMN(row, field, type, NULL, true)
#define OPTIONAL_WORD_COLUMN(row, field, words) ANY_COLUMN(row, field, WORD, words, true)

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
