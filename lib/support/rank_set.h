/* Sets of ranks, small in memory and as text: "0-63,65,128-1024:128" (first-last:step). */
#pragma once

#include "support/memory.h"

/* No run has more ranks. Readers refuse a file that says otherwise. */
#define RANK_LIMIT (1 << 24)

struct rank_range {
    uint32_t first, last, step;
};

/* Ascending and disjoint ranges; all zeros is the empty set. */
typedef ARRAY(struct rank_range) rank_set_t;

/* Ranks must be added in ascending order. Adding the greatest one again does nothing. */
void rank_set_add(rank_set_t *set, uint32_t rank);
bool rank_set_has(const rank_set_t *set, uint32_t rank);
size_t rank_set_size(const rank_set_t *set);
rank_set_t rank_set_copy(const rank_set_t *set);
char *rank_set_text(const rank_set_t *set);
/* False, and an empty set, unless `text` is a non-empty ascending list. */
bool rank_set_parse(const char *text, rank_set_t *set);

#define FOR_EACH_RANK(rank, set)                                              \
    FOR_EACH (rank##_range, set)                                              \
        for (uint32_t rank = rank##_range->first; rank <= rank##_range->last; \
             rank += rank##_range->step)

/* Ranks in any order, on their way to becoming a set. */
typedef ARRAY(uint32_t) rank_list_t;

void rank_list_add_set(rank_list_t *list, const rank_set_t *set);
/* Frees the list. */
rank_set_t rank_set_from_list(rank_list_t *list);
