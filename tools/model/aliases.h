/* Keeps texts apart that scrubbing would make alike: the second to become "a" is "a~2". */
#pragma once

#include "model/scrubber.h"

/* All zeros is an empty one. */
struct aliases {
    struct index originals, taken;
    strings_t published;  /* for each original */
    ARRAY(size_t) claims; /* on each that is taken */
};

/* The same text always gets the same alias, and another text of the same `kind` never does. The
 * result lasts as long as the table. */
const char *alias_of(struct aliases *aliases, const struct scrubber *scrubber, const char *kind,
                     enum reveals reveals, const char *text);
void aliases_free(struct aliases *aliases);
