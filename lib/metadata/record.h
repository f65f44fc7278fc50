/* The record of a run: its nodes, and each term once with the ranks that differ beside it. */
#pragma once

#include "metadata/terms.h"

struct record_node {
    char *name;
    rank_set_t ranks;
};

struct record {
    terms_t terms;
    ARRAY(struct record_node) nodes;
    strings_t
        written;      /* files that the run is known to have written; run.xml does not keep these */
    bool is_complete; /* no rank is still to report */
};

/* Lays terms over the record. Each replaces the terms of its key that do not take precedence.
 * One that was collected, not given by the user, replaces the whole list that it is in. */
void record_overlay(struct record *record, const terms_t *terms);

/* Puts the terms in the dictionary's order, the common value of each first. */
void record_sort(struct record *record);

rank_set_t record_ranks(const struct record *record);
/* The names of the nodes that hold exactly these ranks, as "n[1-4]"; NULL if they split a node. */
char *record_nodes_of(const struct record *record, const rank_set_t *ranks);

/* Visits the record as rows, in order. `rank` is -1 where all ranks agree. */
typedef void row_visitor(int64_t rank, const char *key, const struct term *term, void *context);
void record_visit_rows(struct record *record, row_visitor *visit, void *context);

void record_free(struct record *record);
