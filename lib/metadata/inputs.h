/* What makes a file an input of a run. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

enum {
    MOST_INPUTS = 200,
    MOST_CANDIDATES = 1000,
};

/* A file that changed after the run began is an output, or no longer what the run read.
 * `start` is as utc_text() writes it. */
bool is_unchanged_since(const char *path, const char *start, struct stat *status);
