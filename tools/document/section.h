/* Tables and notes, in one form that is written as text and as JSON, which the page draws. */
#pragma once

#include "document/json.h"
#include "document/terminal.h"

enum unit {
    UNIT_TEXT, /* such columns come first */
    UNIT_SECONDS,
    UNIT_BYTES,
    UNIT_COUNT,
    UNIT_SHARE, /* a fraction; the heading names its base */
    UNIT_NUMBER,
};

struct section_column {
    const char *name;
    enum unit unit;
};

/* One or the other. A number that is NAN was not measured. */
struct section_cell {
    char *text;
    double number;
};

/* Its rows are in order of importance, since the text report shows only the first few. */
struct section_table {
    char *title;
    const char *noun;    /* what a row is, as in "not shown: 3 files" */
    bool is_in_brief;    /* its top rows are on the first screen */
    bool has_call_sites; /* which say too much to be cut in the middle */
    const struct section_column *columns;
    size_t column_count;
    ARRAY(struct section_cell) cells; /* row by row */
};

struct section {
    strings_t notes;
    ARRAY(struct section_table) tables;
};

/* A new table, valid until the next. `columns` is a static array; the rest is the title's pattern.
 */
#define SECTION_TABLE(section, noun, columns, ...) \
    section_table(section, noun, columns, COUNT_OF(columns), text_format(__VA_ARGS__))
struct section_table *section_table(struct section *section, const char *noun,
                                    const struct section_column *columns, size_t count,
                                    char *title);
/* These add the next cell or cells. */
void add_text_cell(struct section_table *table, const char *text);
#define ADD_NUMBERS(table, ...)                            \
    add_number_cells(table, (const double[]){__VA_ARGS__}, \
                     COUNT_OF(((const double[]){__VA_ARGS__})))
void add_number_cells(struct section_table *table, const double *numbers, size_t count);
void add_section_note(struct section *section, const char *pattern, ...) PRINTF_LIKE(2, 3);

/* `top` is the most rows of a table. The title stands in for the tables, if there are none. */
void print_section(const struct terminal *terminal, const char *title,
                   const struct section *section, size_t top);
void print_section_table(const struct terminal *terminal, const struct section_table *source,
                         size_t top);
json_t *section_json(const char *id, const char *title, const struct section *section);

void section_free(struct section *section);
