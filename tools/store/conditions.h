/* A condition on a term or a figure, as it is typed: "run.processes>=64".
 * tools/page/dashboard/conditions.js reads and tests them in the same way. */
#pragma once

#include "metadata/dictionary.h"
#include "support/error.h"
#include "support/text.h"

struct condition {
    char *key, *value;
    const char *comparison; /* "=" for != */
    bool is_negated;
    int64_t item; /* in its list, or -1 for any */
    enum term_type type;
    bool is_open;                  /* the dictionary knows neither its name nor its type */
    bool is_guessed;               /* the key is no term, so custom.KEY stands for it */
    char *figure;                  /* its key, if the search finds that the condition is on one */
    bool asks_for_finding;         /* any value of that figure will do */
    double number;                 /* the value, or NAN */
    bool has_unit;                 /* as in 1M */
    strings_t matching_quantities; /* stored values such as 2M that meet it */
};

/* The caller frees the condition even after a failure. */
bool read_condition(const char *text, struct condition *condition, struct error *error);
void condition_free(struct condition *condition);

/* A finite number with an optional K, M, G or T; else NAN. These are powers of 1000 for a user's
 * own term, such as a count of atoms, and of 1024 for the others, which are mostly bytes. */
double quantity_in(const char *key, const char *text);
