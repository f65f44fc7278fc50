/* Where a result goes: standard output, or a file that is replaced only once the result is whole.
 */
#pragma once

#include "support/error.h"

#include <stdio.h>

struct output {
    FILE *stream;
    const char *path;
    char *temporary;
};

/* `path` is NULL or "-" for standard output. */
bool output_open(struct output *output, const char *path, struct error *error);
/* Keeps the result if `is_good`, and returns whether all went well. */
bool output_close(struct output *output, bool is_good, struct error *error);
