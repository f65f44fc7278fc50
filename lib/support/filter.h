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
    bool *has_matched[FILTER_LIST_COUNT]; /* for each pattern; NULL unless that is being noted */
};

/* A failure leaves the filter empty. Errors name the line, and filter_read's the file too. */
bool filter_read(const char *path, struct filter *filter, struct error *error);
bool filter_parse(struct buffer *text, struct filter *filter, struct error *error);
void filter_free(struct filter *filter);
/* From now on, every pattern that matches is marked. */
void filter_note_matches(struct filter *filter);

/* `perigee cc` puts a filter's text into what it builds, as an ELF note. */
#define FILTER_NOTE_OWNER "PerigeeList"
#define FILTER_NOTE_TYPE 1

struct module;
/* The lists of all such notes in a module, together. */
struct filter filter_of_module(const struct module *module);

/* The text of a file with the same lists. */
char *filter_text(const struct filter *filter);
/* A line for a list that matches this name, and as few others as the syntax allows. */
char *filter_line_for(const char *name);

/* These allocate nothing. */

bool filter_has_names(const struct filter *filter);

/* A name may end in " [{file} ...]". `alias` is another name that a pattern may match, or NULL. */
bool filter_keeps(const struct filter *filter, const char *name, const char *alias);
/* For something that goes by all of these names, of which any may be NULL. */
bool filter_keeps_named(const struct filter *filter, const char *const *names, size_t count);
bool filter_keeps_file(const struct filter *filter, const char *path);
