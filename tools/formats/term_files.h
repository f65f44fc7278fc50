/* Terms from a file that a person typed or another tool wrote. */
#pragma once

#include "metadata/terms.h"

/* Tells key=value lines, TAU's tau:metadata and PERI XML by their content. All the terms are the
 * user's. After a failure, which names the file and the line, `terms` must not be used. */
bool terms_import(const char *path, terms_t *terms, struct error *error);
bool terms_import_bytes(const struct buffer *bytes, terms_t *terms, struct error *error);

/* Adds the "KEY=VALUE" of a --set, and says so if it seems to be mistyped. */
bool terms_import_option(const char *assignment, terms_t *terms, struct error *error);
