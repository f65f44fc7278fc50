/* The data dictionary: every term that a record can hold. The XML writer and reader, the schema,
 * the exports and the manual all follow the table in dictionary.c. */
#pragma once

#include "metadata/privacy.h"
#include "support/compiler.h"

enum term_type {
    TYPE_TEXT,
    TYPE_INTEGER,
    TYPE_NUMBER,
    TYPE_BOOLEAN,
    TYPE_TIME,
    TYPE_STATUS,
    TYPE_COUNT,
};

extern const char *const term_type_names[TYPE_COUNT + 1];

/* The values of run.job_completion_status. */
enum job_status {
    JOB_RUNNING,
    JOB_COMPLETED,
    JOB_FAILED,
    JOB_ABORTED,
    JOB_KILLED,
};

extern const char *const job_status_names[];

/* In a pattern, "[]" stands for the index of a list and a final "*" for any name:
 * "run.library[].path", "custom.*". No pattern has more than one of them. */
struct definition {
    const char *pattern;
    enum term_type type;
    enum reveals privacy;
    const char *meaning;
    const char *tau, *perftrack; /* the names that those tools use, or NULL */
};

extern const struct definition dictionary[];
extern const size_t dictionary_size;

/* The one list that is indexed by rank. Its terms are stored under the pattern itself, with the
 * ranks that have each value. */
#define RANK_LIST "resource.rank[]"
/* Flat keys made from the record's node list, which is not stored as terms. */
#define NODE_LIST_PREFIX "resource.node["
#define NODE_LIST NODE_LIST_PREFIX "]"

/* A key, taken apart. */
struct key {
    const struct definition *definition;
    uint32_t index;   /* in its list, or 0 */
    const char *name; /* what "*" stands for, within the key; else NULL */
};

/* False if the dictionary has no such term. */
bool key_parse(const char *text, struct key *key);
/* The order of the record: the dictionary's, with each item of a list kept together. */
int key_compare(const struct key *a, const struct key *b);
/* Whether the key comes after the node list, in that order. */
bool key_follows_nodes(const struct key *key);
/* The length of "run.library[" in a key or pattern; 0 if it is in no list. */
size_t list_prefix_length(const char *key);

/* Whether the term is a whole number that cannot be negative. */
bool is_count(const struct definition *definition);
bool type_accepts(enum term_type type, const char *value);
