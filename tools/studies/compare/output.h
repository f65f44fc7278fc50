/* A comparison, written out. `top` limits the rows of each table. */
#pragma once

#include "studies/compare/comparison.h"

#include <stdio.h>

void print_comparison_text(FILE *out, const struct comparison *comparison, size_t top);
void print_comparison_markdown(FILE *out, const struct comparison *comparison, size_t top);
/* It is also what the page draws. */
json_t *comparison_json(const struct comparison *comparison);

/* Sentences that every format has, as plain text. The last is NULL if there is no gate. */
char *headline_text(const struct comparison *comparison);
char *method_text(const struct comparison *comparison);
char *gate_text(const struct comparison *comparison);
