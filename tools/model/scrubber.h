/* Takes paths, and the names of users, hosts and jobs, out of free text. */
#pragma once

#include "metadata/record.h"
#include "support/index.h"

struct scrubber {
    struct index names;
    strings_t phrases; /* names with characters that would split them into words */
};

/* Learns the names from a record. */
struct scrubber scrubber_for(const struct record *record);
/* A path becomes its last part, and a name "[removed]". */
char *scrub(const struct scrubber *scrubber, const char *text);
/* Whether the text holds a known name or a path. */
bool reveals(const struct scrubber *scrubber, const char *text);
void scrubber_free(struct scrubber *scrubber);
