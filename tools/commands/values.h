/* The kinds of value that several commands take. A reader returns false after a usage error, and
 * leaves its result alone if the option has no value. */
#pragma once

#include "commands/commands.h"

bool read_integer_option(const struct arguments *arguments, const char *name, int least,
                         int64_t *value);
/* Such as 5% or 0.05. */
bool read_share_option(const struct arguments *arguments, const char *name, double *share);
/* A share above 0 and below 100%. */
bool read_proper_share_option(const struct arguments *arguments, const char *name, double *share);
/* --top N, or SIZE_MAX for --top all. */
bool read_top_option(const struct arguments *arguments, size_t *top);

/* False after a usage error, if -o does not name the folder that `what` writes. */
bool check_output_folder(const struct arguments *arguments, const char *what);
/* False after a usage error, if the output would go to a terminal. */
bool check_output_is_no_terminal(const struct arguments *arguments);
/* The same, but only for --format html. */
bool check_output_file(const struct arguments *arguments);

/* Makes --db, if it was given, the database of store_open(NULL) and of the runs named db:ID. */
void use_database_option(const struct arguments *arguments);
