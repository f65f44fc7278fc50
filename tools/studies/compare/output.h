/* A comparison, written out. */
#pragma once

#include "document/document.h"
#include "studies/compare/comparison.h"

void describe_comparison(const struct comparison *comparison, struct document *document);
/* It is also what the page draws. */
json_t *comparison_json(const struct comparison *comparison);

/* Sentences that every format has, as plain text. The last is NULL if there is no gate. */
char *headline_text(const struct comparison *comparison);
char *method_text(const struct comparison *comparison);
char *gate_text(const struct comparison *comparison);
