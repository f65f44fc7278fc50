/* Text for a terminal: paragraphs and tables that fit its width. Whatever passes through here is
 * made printable, so a name cannot move the cursor. */
#pragma once

#include "support/text.h"

#include <stdio.h>

struct terminal {
    FILE *out;
    size_t width;
    bool has_colour;
    bool has_blocks; /* the user's locale is UTF-8, so bars may be drawn with block elements */
    bool keeps_names_whole; /* even if a table then overflows */
};

/* Its real width if it is a terminal; else COLUMNS, or 80. */
struct terminal terminal_of(FILE *out);

/* In bold, after a blank line. */
void print_heading(const struct terminal *terminal, const char *pattern, ...) PRINTF_LIKE(2, 3);
/* Wrapped at blanks, with later lines indented a little more. */
void print_paragraph(const struct terminal *terminal, size_t indent, const char *pattern, ...)
    PRINTF_LIKE(3, 4);

/* With `label` in the margin of the first line, and all lines indented alike. */
void print_item(const struct terminal *terminal, const char *label, const char *pattern, ...)
    PRINTF_LIKE(3, 4);

/* The first `text_columns` are aligned left, and cut if they must be; the rest are numbers. */
struct text_table {
    size_t text_columns;
    bool wraps; /* text that is too wide goes on below, and is not cut */
    bool folds; /* columns that do not fit go on below, beside the first again */
    bool has_no_headings;
    ARRAY(strings_t) rows; /* otherwise the first holds them */
};

void table_row(struct text_table *table);
void table_cell(struct text_table *table, const char *text);
/* Frees the rows. */
void table_print(struct text_table *table, const struct terminal *terminal);
