/* Stored runs, for people and for scripts. */
#pragma once

#include "document/terminal.h"
#include "store/store.h"

/* `format` is text, ids, csv or json. Only the last `top` runs are shown. */
bool print_stored_runs(FILE *out, const stored_runs_t *runs, const char *format, size_t top,
                       struct error *error);
/* Its figures, its longest regions and its record. */
void print_stored_run(const struct terminal *terminal, struct digest *digest, size_t top);
