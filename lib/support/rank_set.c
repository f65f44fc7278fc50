#include "support/rank_set.h"

#include "support/text.h"

#include <string.h>

void rank_set_add(rank_set_t *set, uint32_t rank)
{
    struct rank_range *range = set->count ? &set->items[set->count - 1] : NULL;
    if (range && rank <= range->last)
        return;
    if (range && range->first == range->last)
        range->step = rank - range->last;
    if (range && rank - range->last == range->step) {
        range->last = rank;
        return;
    }
    struct rank_range next = {rank, rank, 1};
    /* Two ranks far apart were no pattern after all, and the second may start one. */
    if (range && range->step > 1 && range->last - range->first == range->step) {
        next = (struct rank_range){range->last, rank, rank - range->last};
        *range = (struct rank_range){range->first, range->first, 1};
    }
    *ARRAY_ADD(*set) = next;
}

bool rank_set_has(const rank_set_t *set, uint32_t rank)
{
    size_t low = 0, high = set->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct rank_range *range = &set->items[middle];
        if (rank < range->first)
            high = middle;
        else if (rank > range->last)
            low = middle + 1;
        else
            return (rank - range->first) % range->step == 0;
    }
    return false;
}

size_t rank_set_size(const rank_set_t *set)
{
    size_t size = 0;
    FOR_EACH (range, *set)
        size += (range->last - range->first) / range->step + 1;
    return size;
}

rank_set_t rank_set_copy(const rank_set_t *set)
{
    rank_set_t copy = {0};
    FOR_EACH (range, *set)
        *ARRAY_ADD(copy) = *range;
    return copy;
}

char *rank_set_text(const rank_set_t *set)
{
    struct buffer text = {0};
    FOR_EACH (range, *set) {
        buffer_printf(&text, text.length ? ",%u" : "%u", range->first);
        if (range->last == range->first)
            continue;
        if (range->step == 1)
            buffer_printf(&text, "-%u", range->last);
        else if (range->last - range->first == range->step)
            buffer_printf(&text, ",%u", range->last);
        else
            buffer_printf(&text, "-%u:%u", range->last, range->step);
    }
    return buffer_take(&text);
}

static bool parse_range(char *text, struct rank_range *range)
{
    const char *first_text = strsep(&text, "-");
    const char *last_text = text ? strsep(&text, ":") : first_text;
    uint64_t first, last, step = 1;
    if (!parse_unsigned(first_text, &first) || !parse_unsigned(last_text, &last) ||
        (text && !parse_unsigned(text, &step)))
        return false;
    if (first > last || last >= RANK_LIMIT || step == 0 || step >= RANK_LIMIT)
        return false;
    *range = (struct rank_range){(uint32_t)first, (uint32_t)(last - (last - first) % step),
                                 (uint32_t)step};
    return true;
}

bool rank_set_parse(const char *text, rank_set_t *set)
{
    *set = (rank_set_t){0};
    AUTO_FREE char *copy = text_copy(text);
    for (char *rest = copy; rest;) {
        struct rank_range range;
        if (!parse_range(strsep(&rest, ","), &range) ||
            (set->count && range.first <= set->items[set->count - 1].last)) {
            ARRAY_FREE(*set);
            return false;
        }
        *ARRAY_ADD(*set) = range;
    }
    return true;
}

void rank_list_add_set(rank_list_t *list, const rank_set_t *set)
{
    FOR_EACH_RANK (rank, *set)
        *ARRAY_ADD(*list) = rank;
}

static int compare_ranks(const void *a, const void *b)
{
    return ORDER_OF(*(const uint32_t *)a, *(const uint32_t *)b);
}

rank_set_t rank_set_from_list(rank_list_t *list)
{
    rank_set_t set = {0};
    ARRAY_SORT(*list, compare_ranks);
    FOR_EACH (rank, *list)
        rank_set_add(&set, *rank);
    ARRAY_FREE(*list);
    return set;
}
