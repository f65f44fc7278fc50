#include "metadata/record.h"

#include "support/host_list.h"
#include "support/index.h"

#include <string.h>

/* What a term replaces: only its key if the user gave it, else the whole of any list it is in. */
static size_t claimed_length(const struct term *term)
{
    struct key key;
    bool is_list = key_parse(term->key, &key) && list_prefix_length(key.definition->pattern);
    return is_list && term->origin != FROM_USER ? list_prefix_length(term->key) : strlen(term->key);
}

struct overlay {
    struct index claims;
    ARRAY(enum origin) origins;
};

static bool is_claimed(const struct overlay *overlay, const struct term *term, size_t length)
{
    size_t claim = length ? index_find(&overlay->claims, term->key, length) : INDEX_ABSENT;
    return claim != INDEX_ABSENT && overlay->origins.items[claim] >= term->origin;
}

static bool is_replaced(const struct term *term, const void *overlay)
{
    return is_claimed(overlay, term, strlen(term->key)) ||
           is_claimed(overlay, term, list_prefix_length(term->key));
}

void record_overlay(struct record *record, const terms_t *terms)
{
    struct overlay overlay = {0};
    FOR_EACH (term, *terms) {
        size_t claim = index_add(&overlay.claims, term->key, claimed_length(term));
        enum origin *origin = indexed_item(&overlay.origins, sizeof *origin, claim);
        *origin = GREATER(*origin, term->origin);
    }
    terms_remove_if(&record->terms, is_replaced, &overlay);

    struct index kept = {0};
    FOR_EACH (term, record->terms)
        index_add_text(&kept, term->key);
    FOR_EACH (term, *terms)
        if (index_find(&kept, term->key, strlen(term->key)) == INDEX_ABSENT)
            terms_add_copy(&record->terms, term);
    index_free(&kept);
    index_free(&overlay.claims);
    ARRAY_FREE(overlay.origins);
}

struct sortable {
    struct key key;
    struct term term;
};

static int64_t first_rank(const struct term *term)
{
    return term->ranks.count ? (int64_t)term->ranks.items[0].first : -1;
}

static int compare_sortable(const void *left, const void *right)
{
    const struct sortable *a = left, *b = right;
    int order = key_compare(&a->key, &b->key);
    return order ? order : ORDER_OF(first_rank(&a->term), first_rank(&b->term));
}

void record_sort(struct record *record)
{
    ARRAY(struct sortable) sorted = {0};
    FOR_EACH (term, record->terms) {
        struct sortable *item = ARRAY_ADD(sorted);
        item->term = *term;
        key_parse(term->key, &item->key);
    }
    ARRAY_SORT(sorted, compare_sortable);
    for (size_t i = 0; i < sorted.count; i++)
        record->terms.items[i] = sorted.items[i].term;
    ARRAY_FREE(sorted);
}

rank_set_t record_ranks(const struct record *record)
{
    rank_list_t all = {0};
    FOR_EACH (node, record->nodes)
        rank_list_add_set(&all, &node->ranks);
    return rank_set_from_list(&all);
}

char *record_nodes_of(const struct record *record, const rank_set_t *ranks)
{
    strings_t names = {0};
    size_t covered = 0;
    bool is_split = false;
    FOR_EACH (node, record->nodes) {
        if (!rank_set_has(ranks, node->ranks.items[0].first))
            continue;
        FOR_EACH_RANK (rank, node->ranks)
            is_split |= !rank_set_has(ranks, rank);
        covered += rank_set_size(&node->ranks);
        strings_add(&names, node->name);
    }
    char *list = !is_split && covered == rank_set_size(ranks) ? host_list_text(&names) : NULL;
    strings_free(&names);
    return list;
}

static void visit_nodes(const struct record *record, row_visitor *visit, void *context)
{
    for (size_t i = 0; i < record->nodes.count; i++) {
        AUTO_FREE char *name_key = item_key(NODE_LIST ".name", i);
        AUTO_FREE char *ranks_key = item_key(NODE_LIST ".ranks", i);
        AUTO_FREE char *ranks = rank_set_text(&record->nodes.items[i].ranks);
        visit(-1, name_key, &(struct term){.key = name_key, .value = record->nodes.items[i].name},
              context);
        visit(-1, ranks_key, &(struct term){.key = ranks_key, .value = ranks}, context);
    }
}

struct row {
    uint32_t rank;
    const struct term *term;
};

static int compare_rows(const void *a, const void *b)
{
    return ORDER_OF(((const struct row *)a)->rank, ((const struct row *)b)->rank);
}

/* Visits the terms of one key, rank by rank. */
static void visit_ranks(const struct term *terms, size_t count, const rank_set_t *all,
                        row_visitor *visit, void *context)
{
    ARRAY(struct row) rows = {0};
    rank_list_t named = {0};
    for (size_t i = 0; i < count; i++) {
        FOR_EACH_RANK (rank, terms[i].ranks)
            *ARRAY_ADD(rows) = (struct row){rank, &terms[i]};
        rank_list_add_set(&named, &terms[i].ranks);
    }
    rank_set_t differing = rank_set_from_list(&named);
    FOR_EACH_RANK (rank, *all)
        if (terms[0].ranks.count == 0 && !rank_set_has(&differing, rank))
            *ARRAY_ADD(rows) = (struct row){rank, &terms[0]};
    ARRAY_SORT(rows, compare_rows);

    bool is_per_rank = text_starts_with(terms->key, RANK_LIST);
    FOR_EACH (row, rows) {
        AUTO_FREE char *key = is_per_rank ? item_key(terms->key, row->rank) : text_copy(terms->key);
        visit(row->rank, key, row->term, context);
    }
    ARRAY_FREE(differing);
    ARRAY_FREE(rows);
}

void record_visit_rows(struct record *record, row_visitor *visit, void *context)
{
    record_sort(record);
    rank_set_t all = record_ranks(record);
    struct key key;
    bool nodes_are_due = true;
    for (size_t i = 0, count; i < record->terms.count; i += count) {
        const struct term *first = &record->terms.items[i];
        for (count = 1; i + count < record->terms.count; count++)
            if (!text_equal(first[count].key, first->key))
                break;
        if (nodes_are_due && key_parse(first->key, &key) && key_follows_nodes(&key)) {
            visit_nodes(record, visit, context);
            nodes_are_due = false;
        }
        if (count == 1 && !first->ranks.count && !text_starts_with(first->key, RANK_LIST))
            visit(-1, first->key, first, context);
        else
            visit_ranks(first, count, &all, visit, context);
    }
    if (nodes_are_due)
        visit_nodes(record, visit, context);
    ARRAY_FREE(all);
}

void record_free(struct record *record)
{
    terms_free(&record->terms);
    strings_free(&record->written);
    FOR_EACH (node, record->nodes) {
        free(node->name);
        ARRAY_FREE(node->ranks);
    }
    ARRAY_FREE(record->nodes);
}
