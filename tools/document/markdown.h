/* Markdown in which a user's text stays text: it makes no markup, link, mention or emoji. */
#pragma once

#include "document/terminal.h"

/* As one code span. The caller frees it. */
char *markdown_code(const char *raw);
/* A line of prose after `lead`, such as "- ". Each word that is not plain becomes a code span. */
void print_markdown_line(FILE *out, const char *lead, const char *raw);
/* Its cells are Markdown already. Frees the rows. */
void print_markdown_table(FILE *out, struct text_table *table);
