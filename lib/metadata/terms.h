/* Terms: keys of the dictionary with their values. */
#pragma once

#include "metadata/dictionary.h"
#include "support/error.h"
#include "support/rank_set.h"
#include "support/text.h"

/* A longer value is cut, and ends by saying so. */
#define TERM_VALUE_LIMIT ((size_t)64 << 10)
#define TERM_KEY_LIMIT 1024

/* In rising precedence. */
enum origin {
    FROM_PROCESS, /* collected by the library */
    FROM_COMMAND, /* found by the perigee command */
    FROM_USER,
};

extern const char *const origin_names[];

/* The key is in the dictionary, the value is of the type, and both are valid in XML. */
struct term {
    char *key, *value;
    enum term_type type;
    enum origin origin;
    rank_set_t ranks; /* in a record: who has this value; empty for all those not named beside it */
};

typedef ARRAY(struct term) terms_t;

/* Adds a collected term. A value that is NULL, empty or of the wrong type is left out. */
void terms_add(terms_t *terms, const char *key, const char *value);
void terms_add_integer(terms_t *terms, const char *key, int64_t value);
/* As terms_add, and frees the value. */
void terms_take(terms_t *terms, const char *key, char *value);
/* As terms_add, for the key that `pattern` has with this index, or with this name. */
void terms_add_item(terms_t *terms, const char *pattern, size_t index, const char *value);
void terms_add_named(terms_t *terms, const char *pattern, const char *name, const char *value);
void terms_add_list(terms_t *terms, const char *pattern, const strings_t *values);
struct term *terms_add_copy(terms_t *terms, const struct term *term);

/* Adds the user's value for a term of the dictionary, or for custom.<key> if `key` is none.
 * `type` is for a custom term. Credentials are masked. */
bool terms_add_user(terms_t *terms, const char *key, const char *value, enum term_type type,
                    struct error *error);
/* The same, from "key=value". */
bool terms_add_assignment(terms_t *terms, const char *assignment, struct error *error);
/* The same, from "k1=v1,k2=v2", where a backslash keeps the next comma or backslash. Goes on
 * past a bad item, and describes the last one. */
bool terms_add_assignments(terms_t *terms, const char *list, struct error *error);
/* The items of such a list. */
strings_t assignments_in(const char *list);
/* Such a list, from an option's value. There a comma is part of a value, as in "sizes=1,2", unless
 * it starts another assignment and has no backslash before it. */
char *assignments_from_option(const char *typed);
/* Whether the text is like ",key=". */
bool starts_another_assignment(const char *text);

/* Makes a term that was read from a file meet the contract above; false if it cannot. */
bool term_check(struct term *term);
/* Keeps one term for each key: the one of highest precedence, and of those the last. */
void terms_settle(terms_t *terms);

/* The value of a key: in a record, the common one. NULL if there is none. */
const char *terms_value(const terms_t *terms, const char *key);
const char *terms_item(const terms_t *terms, const char *pattern, size_t index);
/* The key that a pattern has for an index. */
char *item_key(const char *pattern, size_t index);

void term_free(struct term *term);
void terms_remove_if(terms_t *terms, bool (*test)(const struct term *, const void *),
                     const void *context);
void terms_free(terms_t *terms);
