/* Other tools' metadata, mapped onto the dictionary. Elements are known by their local names,
 * whatever the prefix. What the dictionary has no term for becomes a custom one. */
#pragma once

#include "format/xml_reader.h"
#include "metadata/record.h"

/* The key that one of TAU's or PerfTrack's names stands for; else the name itself. */
char *foreign_key(const char *name, bool is_tau);
/* A value that does not fit the type of `key` is kept under the other tool's `name`. */
bool add_foreign_term(terms_t *terms, const char *key, const char *name, const char *value,
                      const xmlNode *element, struct error *error);
/* Trims a key in place, and makes its no-break spaces, which come with pasting, plain ones. */
char *tidy_key(char *key);
