/* The facts about ranks that might explain their times: the record's terms that differ between
 * them, without those that merely name a rank or a node. */
#pragma once

#include "analysis/rank_table.h"
#include "metadata/record.h"

struct factor {
    const char *key;
    const char *label; /* for a sentence: "the CPU model", or else the key */
    size_t priority;   /* of factors that explain the same, the lowest is named */
    size_t value_count;
    const char **values;    /* NULL for the ranks that lack the term */
    const size_t *value_of; /* for each row of the table */
    const double *numbers;  /* for each value, if it is a quantity and not a few kinds; else NULL */
    bool is_of_nodes;       /* the ranks of a node all have the same value */
    bool is_optional;       /* lacking it is a fact about a rank, not a gap in the record */
};

/* A factor lasts only for the call, since there may be as many as there are ranks. */
typedef void factor_visitor(const struct factor *factor, void *context);
void visit_factors(const struct rank_table *table, const struct record *record,
                   factor_visitor *visit, void *context);
