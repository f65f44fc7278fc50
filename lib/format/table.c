#include "format/table.h"

#include "format/gzip.h"
#include "support/files.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_TABLES = 256,
    MOST_COLUMNS = 256,
};

struct any_array table_rows(const struct table *table, const void *contents)
{
    char *field = (char *)contents + table->offset;
    return table->has_one_row ? (struct any_array){field, 1, 1} : *(struct any_array *)field;
}

const struct table *table_at(const struct layout *layout, size_t number)
{
    struct table_list list = {layout->tables, layout->table_count};
    for (const struct table_list *const *more = layout->more; number >= list.count;
         list = **more++) {
        if (!more || !*more)
            return NULL;
        number -= list.count;
    }
    return &list.tables[number];
}

void tables_visit(const struct layout *layout, void *contents, cell_visitor *visit, void *context)
{
    for (size_t t = 0; table_at(layout, t); t++) {
        const struct table *table = table_at(layout, t);
        struct any_array rows = table_rows(table, contents);
        for (size_t r = 0; r < rows.count; r++)
            for (size_t c = 0; c < table->column_count; c++)
                visit(&table->columns[c],
                      rows.items + r * table->row_size + table->columns[c].offset, context);
    }
}

static bool check_references(const struct table *table, const struct column *column,
                             const void *contents, struct error *error)
{
    const struct any_array rows = table_rows(table, contents);
    const struct any_array *targets = (const void *)((const char *)contents + column->refers_to);
    for (size_t r = 0; r < rows.count; r++) {
        const int64_t target =
            *(const int64_t *)(rows.items + r * table->row_size + column->offset);
        if ((uint64_t)target >= targets->count && (target != -1 || column->type != COLUMN_SIGNED))
            return fail(error, "the %s of row %zu in table %s is not there", column->name, r,
                        table->name);
    }
    return true;
}

bool tables_check_references(const struct layout *layout, const void *contents, struct error *error)
{
    const struct table *table;
    for (size_t t = 0; (table = table_at(layout, t)); t++)
        for (size_t c = 0; c < table->column_count; c++)
            if (table->columns[c].refers_to &&
                !check_references(table, &table->columns[c], contents, error))
                return false;
    return true;
}

/* ---- Writing ---- */

static void add_escaped(struct buffer *text, const char *value)
{
    const char *run = value ? value : "";
    for (const char *at = run; *at;) {
        uint32_t c;
        size_t length = utf8_decode(at, &c);
        bool starts_like_a_table = at == value && *at == '@';
        if (length && c >= 0x20 && c != 0x7f && c != '\\' && !starts_like_a_table) {
            at += length;
            continue;
        }
        buffer_add_bytes(text, run, (size_t)(at - run));
        buffer_printf(text, "\\x%02x", (unsigned char)*at);
        run = ++at;
    }
    buffer_add(text, run);
}

static void add_digits(struct buffer *text, uint64_t value)
{
    char digits[20];
    size_t start = sizeof digits;
    do
        digits[--start] = (char)('0' + value % 10);
    while (value /= 10);
    buffer_add_bytes(text, digits + start, sizeof digits - start);
}

static void add_cell(struct buffer *text, const struct column *column, const void *cell)
{
    bool is_negative = column->type == COLUMN_SIGNED && *(const int64_t *)cell < 0;
    if (column->type == COLUMN_TEXT)
        add_escaped(text, *(char *const *)cell);
    else if (column->type == COLUMN_WORD)
        buffer_add(text, column->words[*(const unsigned *)cell]);
    else if (column->type == COLUMN_REAL)
        buffer_add_number(text, *(const double *)cell);
    else if (is_negative)
        buffer_printf(text, "%" PRId64, *(const int64_t *)cell);
    else
        add_digits(text, *(const uint64_t *)cell);
}

static bool is_blank(const struct column *column, const void *cell)
{
    if (column->type == COLUMN_TEXT)
        return !*(char *const *)cell || !**(char *const *)cell;
    static const char zeros[sizeof(uint64_t)];
    return memcmp(cell, zeros, column->type == COLUMN_WORD ? sizeof(unsigned) : sizeof zeros) == 0;
}

static bool is_needed(const struct table *table, const struct column *column, struct any_array rows)
{
    for (size_t r = 0; column->is_optional && r < rows.count; r++)
        if (!is_blank(column, rows.items + r * table->row_size + column->offset))
            return true;
    return !column->is_optional;
}

static void add_table(struct buffer *text, const struct table *table, struct any_array rows)
{
    const struct column *columns[MOST_COLUMNS];
    size_t count = 0;
    buffer_printf(text, "@%s", table->name);
    for (size_t c = 0; c < table->column_count; c++) {
        if (is_needed(table, &table->columns[c], rows)) {
            columns[count++] = &table->columns[c];
            buffer_printf(text, "\t%s", table->columns[c].name);
        }
    }
    buffer_add_char(text, '\n');
    for (size_t r = 0; r < rows.count; r++) {
        for (size_t c = 0; c < count; c++) {
            add_cell(text, columns[c], rows.items + r * table->row_size + columns[c]->offset);
            buffer_add_char(text, c + 1 < count ? '\t' : '\n');
        }
    }
}

struct buffer tables_to_text(const struct layout *layout, const void *contents)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s\t%u\n", layout->kind, layout->version);
    for (size_t t = 0; table_at(layout, t); t++) {
        struct any_array rows = table_rows(table_at(layout, t), contents);
        if (rows.count)
            add_table(&text, table_at(layout, t), rows);
    }
    buffer_add(&text, "@end\n");
    return text;
}

/* ---- Reading ---- */

struct reader {
    const struct layout *layout;
    void *contents;
    const struct table *table;                  /* NULL in a table that we do not know */
    const struct column *columns[MOST_COLUMNS]; /* in the file's order; NULL for an unknown one */
    size_t column_count, row_count;
    bool tables_seen[MOST_TABLES];
};

static int hex_value(char c)
{
    static const char digits[] = "0123456789abcdef";
    const char *found = c ? strchr(digits, c) : NULL;
    return found ? (int)(found - digits) : -1;
}

static bool unescape(char *text)
{
    char *out = text;
    for (; *text; text++) {
        if (*text != '\\') {
            *out++ = *text;
            continue;
        }
        int high = text[1] == 'x' ? hex_value(text[2]) : -1;
        int low = high < 0 ? -1 : hex_value(text[3]);
        if (low < 0 || high + low == 0)
            return false;
        *out++ = (char)(high << 4 | low);
        text += 3;
    }
    *out = '\0';
    return true;
}

static bool read_cell(const struct column *column, char *text, void *cell)
{
    switch (column->type) {
    case COLUMN_UNSIGNED:
        return parse_unsigned(text, cell);
    case COLUMN_SIGNED:
        return parse_signed(text, cell);
    case COLUMN_REAL:
        return parse_number(text, cell);
    case COLUMN_WORD: {
        int number = word_number(text, column->words);
        *(unsigned *)cell = (unsigned)GREATER(number, 0);
        return number >= 0;
    }
    default:
        if (!unescape(text))
            return false;
        *(char **)cell = *text || !column->is_optional ? text_copy(text) : NULL;
        return true;
    }
}

/* Like strsep with a tab, and quicker on the short fields that make up a profile. */
static char *next_field(char **line)
{
    char *field = *line, *end = field;
    while (*end && *end != '\t')
        end++;
    *line = *end ? end + 1 : NULL;
    *end = '\0';
    return field;
}

/* Most cells are a few digits, which this reads as it looks for their end. It does nothing, and
 * returns false, for any other. */
static bool take_small_number(char **line, const struct column *column, char *row)
{
    enum {
        MOST_DIGITS = 18 /* that always fit, with or without a sign */
    };
    if (!column || (column->type != COLUMN_UNSIGNED && column->type != COLUMN_SIGNED))
        return false;
    uint64_t value = 0;
    char *end = *line;
    for (; *end >= '0' && *end <= '9'; end++)
        value = 10 * value + (uint64_t)(*end - '0');
    if (end == *line || end - *line > MOST_DIGITS || (*end && *end != '\t'))
        return false;
    memcpy(row + column->offset, &value, sizeof value);
    *line = *end ? end + 1 : NULL;
    return true;
}

static bool read_row(struct reader *reader, char *line, struct error *error)
{
    const struct table *table = reader->table;
    if (table->has_one_row && reader->row_count)
        return fail(error, "table %s has a second row", table->name);
    reader->row_count++;
    char *field = (char *)reader->contents + table->offset;
    char *row = table->has_one_row ? field : array_add(field, table->row_size);
    for (size_t c = 0; c < reader->column_count; c++) {
        const struct column *column = reader->columns[c];
        if (!line)
            return fail(error, "too few columns");
        if (take_small_number(&line, column, row))
            continue;
        char *text = next_field(&line);
        if (column && !read_cell(column, text, row + column->offset))
            return fail(error, "'%.40s' is no valid %s", text, column->name);
    }
    return !line || fail(error, "too many columns");
}

static bool read_column_names(struct reader *reader, char *line, struct error *error)
{
    const struct table *table = reader->table;
    const char *names[MOST_COLUMNS + 1] = {0};
    for (reader->column_count = 0; line; reader->column_count++) {
        if (reader->column_count == MOST_COLUMNS)
            return fail(error, "table %s has more than %d columns", table->name, MOST_COLUMNS);
        names[reader->column_count] = next_field(&line);
        reader->columns[reader->column_count] = NULL;
    }
    for (size_t c = 0; c < table->column_count; c++) {
        int position = word_number(table->columns[c].name, names);
        if (position >= 0)
            reader->columns[position] = &table->columns[c];
        else if (!table->columns[c].is_optional)
            return fail(error, "table %s has no column %s", table->name, table->columns[c].name);
    }
    return true;
}

static bool start_table(struct reader *reader, char *line, struct error *error)
{
    const char *name = next_field(&line);
    reader->table = NULL;
    reader->row_count = 0;
    for (size_t t = 0; table_at(reader->layout, t); t++) {
        if (!text_equal(name, table_at(reader->layout, t)->name))
            continue;
        if (reader->tables_seen[t])
            return fail(error, "a second table %s", name);
        reader->tables_seen[t] = true;
        reader->table = table_at(reader->layout, t);
        return read_column_names(reader, line, error);
    }
    return true;
}

static bool read_version(const struct layout *layout, char *line, struct error *error)
{
    uint64_t version;
    if (!text_equal(next_field(&line), layout->kind) || !parse_unsigned(line, &version) || !version)
        return fail(error, "not a %s file", layout->kind);
    if (version > layout->version)
        return fail(error, "has the newer format version %" PRIu64 "; this Perigee reads up to %u",
                    version, layout->version);
    return true;
}

static bool read_lines(const struct layout *layout, struct buffer *text, void *contents,
                       struct error *error)
{
    struct reader reader = {.layout = layout, .contents = contents};
    if (!text->length || memchr(text->bytes, '\0', text->length))
        return fail(error, "not a %s file", layout->kind);
    char *rest = text->bytes;
    if (!read_version(layout, strsep(&rest, "\n"), error))
        return false;
    if (!rest || !text_ends_with(rest, "@end\n"))
        return fail(error, "truncated: the end mark is missing");

    for (size_t number = 2; rest; number++) {
        char *line = strsep(&rest, "\n");
        if (*line == '@' && text_equal(line, "@end"))
            return text_equal(rest, "") || fail(error, "corrupt: text follows the end mark");
        bool is_good = *line == '@' ? start_table(&reader, line + 1, error)
                                    : !reader.table || read_row(&reader, line, error);
        if (!is_good)
            return fail(error, "corrupt at line %zu: %s", number, error->text);
    }
    return fail(error, "truncated: the end mark is missing");
}

bool tables_from_text(const struct layout *layout, struct buffer *text, void *contents,
                      struct error *error)
{
    if (read_lines(layout, text, contents, error))
        return true;
    tables_free(layout, contents); /* the last row may be half filled */
    return false;
}

void tables_free(const struct layout *layout, void *contents)
{
    for (size_t t = 0; table_at(layout, t); t++) {
        const struct table *table = table_at(layout, t);
        struct any_array rows = table_rows(table, contents);
        for (size_t c = 0; c < table->column_count; c++)
            for (size_t r = 0; table->columns[c].type == COLUMN_TEXT && r < rows.count; r++)
                free(*(char **)(rows.items + r * table->row_size + table->columns[c].offset));
        if (table->has_one_row)
            memset(rows.items, 0, table->row_size);
        else
            array_free((char *)contents + table->offset);
    }
}

/* ---- Files ---- */

struct buffer tables_pack(const struct layout *layout, const void *contents)
{
    struct buffer text = tables_to_text(layout, contents);
    struct buffer packed = gzip_pack(&text);
    free(text.bytes);
    return packed;
}

bool tables_replace(const struct layout *layout, const char *path, const void *contents,
                    struct error *error)
{
    struct buffer packed = tables_pack(layout, contents);
    bool is_written = file_replace(path, packed.bytes, packed.length, error);
    free(packed.bytes);
    return is_written;
}

bool tables_read(const struct layout *layout, const char *path, void *contents, struct error *error)
{
    struct buffer packed = {0}, text = {0};
    bool is_read = file_read(path, TABLE_FILE_LIMIT, &packed, error);
    if (is_read && !(gzip_unpack(&packed, TABLE_FILE_LIMIT, &text, error) &&
                     tables_from_text(layout, &text, contents, error)))
        is_read = fail(error, "%s: %s", path, error->text);
    free(packed.bytes);
    free(text.bytes);
    return is_read;
}
