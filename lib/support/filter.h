/* Which regions to measure, from a file in the syntax of TAU's selective instrumentation. */
#pragma once

#include "support/error.h"
#include "support/text.h"

enum filter_list {
    EXCLUDED_NAMES,
    INCLUDED_NAMES,
    EXCLUDED_FILES,
    INCLUDED_FILES,
    FILTER_LIST_COUNT,
};

/* All zeros keeps everything. */
struct filter {
    strings_t lists[FILTER_LIST_COUNT];
};

/* A failure leaves the filter empty. Errors name the line, and filter_read's the file too. */
bool filter_read(const char *path, struct filter *filter, struct error *error);
bool filter_parse(struct buffer *text, struct filter *filter, struct error *error);
void filter_free(struct filter *filter);

/* These allocate nothing. */

/* A name may end in " [{file} ...]". `alias` is another name that a pattern may match, or NULL. */
bool filter_keeps(const struct filter *filter, const char *name, const char *alias);
bool filter_keeps_file(const struct filter *filter, const char *path);
