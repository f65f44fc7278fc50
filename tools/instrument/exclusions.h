/* GCC's list of functions not to instrument. It takes out every function that has an entry as any
 * part of its name, so a filter's names cannot simply be handed over. */
#pragma once

#include "instrument/command_line.h"
#include "support/filter.h"

/* The entries, between commas, that take out only what the filter excludes. It learns the sources'
 * functions by compiling them into `folder`, with `more_flags`. NULL if that cannot be done. */
char *gcc_exclusions(const struct filter *filter, const char *compiler,
                     const struct compilation *compilation, const strings_t *more_flags,
                     const char *folder);
