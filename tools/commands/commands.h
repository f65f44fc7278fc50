/* Subcommands. Each describes its options, and gets them parsed. */
#pragma once

#include "support/error.h"
#include "support/text.h"

enum {
    EXIT_USAGE = 2,
    EXIT_REGRESSION = 3,
};

struct command_option {
    const char *name;
    char letter;          /* or 0 */
    const char *argument; /* NULL for a flag; "a|b" allows just those; "[=A]" may be left out */
    const char *help;
};

struct given_option {
    const struct command_option *option;
    const char *value;
};

struct arguments {
    const struct command *command;
    ARRAY(struct given_option) options;
    ARRAY(char *) operands; /* followed by a NULL that is not counted */
};

struct command {
    const char *name, *summary;
    const char *operands; /* for the usage line */
    size_t least_operands, most_operands;
    /* The first operand starts another program's command line, whose options are its own. */
    bool runs_a_program;
    const struct command_option *options; /* up to one with no name */
    int (*main)(const struct arguments *arguments);
};

extern const struct command run_command, report_command, export_command, metadata_command,
    anonymise_command, watch_command, recover_command, doctor_command, cc_command, import_command,
    compare_command, scaling_command, db_command, dashboard_command;

/* `words` are those after the subcommand's name, up to a NULL. */
int command_main(const struct command *command, char **words);

/* The last value given, or `fallback`. A flag's value is "on". */
const char *option_value(const struct arguments *arguments, const char *name, const char *fallback);
bool option_is_set(const struct arguments *arguments, const char *name);
/* NULL if there are too few. */
const char *operand(const struct arguments *arguments, size_t position);

/* These say what is wrong, and return the exit status. */
int usage_error(const struct arguments *arguments, const char *pattern, ...) PRINTF_LIKE(2, 3);
int failure(const struct error *error);

/* Leaves `value` alone if the option was not given; false after a usage error. */
bool read_integer_option(const struct arguments *arguments, const char *name, int least,
                         int64_t *value);

/* A row for the options of a command that reads stored runs. */
#define DB_OPTION                                                                         \
    {                                                                                     \
        "db", 0, "DATABASE", "a SQLite file or a postgresql:// URL (default: PERIGEE_DB)" \
    }
/* Makes --db, if it was given, the database of store_open(NULL) and of the runs named db:ID. */
void use_database_option(const struct arguments *arguments);

/* A share such as 5% or 0.05; NAN if there is neither one nor a fallback. False after a usage
 * error. */
bool read_share_option(const struct arguments *arguments, const char *name, const char *fallback,
                       double *share);
/* --top N|all. Leaves `top` alone if it was not given; false after a usage error. */
bool read_top_option(const struct arguments *arguments, size_t *top);
