#include "topics/region_rows.h"

#include "analysis/overhead.h"
#include "support/units.h"

/* In the order of their bits. */
static const struct {
    char sign;
    const char *meaning;
} mark_notes[] = {
    {'*', "some calls had no end, and were closed with what was around them"},
    {'+', "throttled: its later calls are counted but not timed, so their own time is in their "
          "callers"},
    {'~', "too short to trust: a call lasts little longer than measuring it does"},
    {'!', "some calls were left out; their time is in their callers"},
};

unsigned marks_of(const struct flat_region *region, const struct region_totals *totals)
{
    return (totals && totals->is_flagged ? MARK_UNENDED : 0) |
           (totals && totals->untimed > 0 ? MARK_THROTTLED : 0) |
           (region && is_too_short(region) ? MARK_TOO_SHORT : 0) |
           (region && region->lacks_calls ? MARK_PARTLY_OMITTED : 0);
}

void start_marked_row(struct text_table *table, const char *label, unsigned marks, unsigned *seen)
{
    struct buffer cell = {0};
    buffer_printf(&cell, "%s%s", label, marks ? " " : "");
    for (size_t i = 0; i < COUNT_OF(mark_notes); i++)
        if (marks & 1U << i)
            buffer_add_char(&cell, mark_notes[i].sign);
    table_row(table);
    table_cell(table, cell.bytes);
    free(cell.bytes);
    *seen |= marks;
}

void print_marks(const struct terminal *terminal, unsigned marks)
{
    for (size_t i = 0; i < COUNT_OF(mark_notes); i++)
        if (marks & 1U << i)
            print_paragraph(terminal, 2, "%c %s", mark_notes[i].sign, mark_notes[i].meaning);
}

void add_spread(struct text_table *table, const struct spread *spread, double whole)
{
    TABLE_CELLS(table, seconds_text(spread_mean(spread)).text, seconds_text(spread->min).text,
                seconds_text(spread->max).text, share_text(spread->sum, whole).text);
}

struct region_table start_regions(const struct summary *summary, const char *share_heading)
{
    struct region_table regions = {.table.text_columns = 1, .summary = summary};
    FOR_EACH (node, summary->tree)
        regions.shows_ranks |=
            node->parent != SIZE_MAX && node->totals.calls.spread.ranks < summary->whole.ranks;
    FOR_EACH (region, summary->flat)
        regions.shows_ranks |= region->totals.calls.spread.ranks < summary->whole.ranks;
    table_row(&regions.table);
    TABLE_CELLS(&regions.table, "", "calls", "mean", "min", "max", share_heading,
                regions.shows_ranks ? "ranks" : NULL);
    return regions;
}

void add_region(struct region_table *regions, const char *label, const struct flat_region *region,
                const struct region_totals *totals, const struct spread *time, double whole)
{
    start_marked_row(&regions->table, label, marks_of(region, totals), &regions->marks);
    table_cell(&regions->table, count_text(spread_mean(&totals->calls.spread)).text);
    add_spread(&regions->table, time, whole);
    if (regions->shows_ranks)
        table_cell(&regions->table, count_text((double)time->ranks).text);
}

void finish_regions(struct region_table *regions, const struct terminal *terminal)
{
    table_print(&regions->table, terminal);
    if (regions->shows_ranks)
        print_paragraph(terminal, 2,
                        "calls, mean, min and max are over the ranks that entered the region");
    print_marks(terminal, regions->marks);
}

static int compare_flat(const void *left, const void *right)
{
    const struct flat_region *a = *(const struct flat_region *const *)left;
    const struct flat_region *b = *(const struct flat_region *const *)right;
    int order = ORDER_OF(b->totals.exclusive.spread.sum, a->totals.exclusive.spread.sum);
    return order ? order : ORDER_OF(a, b);
}

const struct flat_region **regions_by_time(const struct summary *summary)
{
    const struct flat_region **sorted = allocate(summary->flat.count, sizeof(void *));
    for (size_t i = 0; i < summary->flat.count; i++)
        sorted[i] = &summary->flat.items[i];
    qsort(sorted, summary->flat.count, sizeof(void *), compare_flat);
    return sorted;
}

/* ---- As JSON ---- */

json_t *spread_json(const struct spread *spread)
{
    if (!spread->ranks)
        return json_null();
    return json_pack("{sf sf sf sI sI}", "mean", spread_mean(spread), "min", spread->min, "max",
                     spread->max, "min_rank", (json_int_t)spread->min_rank, "max_rank",
                     (json_int_t)spread->max_rank);
}

json_t *totals_json(const struct summary *summary, json_t *object,
                    const struct region_totals *totals)
{
    json_t *counters = json_object();
    for (size_t c = 0; c < summary->counters.count; c++) {
        const struct counter_sum *sum =
            c < totals->counters.count ? &totals->counters.items[c] : NULL;
        AUTO_FREE char *name = text_printable(summary->counters.items[c].name, KEEP_LINE_BREAKS);
        json_object_set_new(
            counters, name,
            sum && sum->is_measured
                ? json_pack("{sf sf}", "inclusive", sum->inclusive, "exclusive", sum->exclusive)
                : json_null());
    }
    return json_joined(object, json_pack("{sI so so so so so so sI}", "ranks",
                                         (json_int_t)totals->calls.spread.ranks, "calls",
                                         whole_json(totals->calls.spread.sum), "inclusive_s",
                                         spread_json(&totals->inclusive.spread), "exclusive_s",
                                         spread_json(&totals->exclusive.spread), "bytes_sent",
                                         whole_json(totals->sent), "bytes_received",
                                         whole_json(totals->received), "counters", counters,
                                         "untimed_calls", whole_number(totals->untimed)));
}

json_t *region_json(const struct summary *summary, size_t number,
                    const struct region_totals *totals)
{
    const struct flat_region *region = &summary->flat.items[number];
    json_t *names = json_pack("{so so sI}", "name", json_text(region->name), "group",
                              json_text(region->group), "region", (json_int_t)number);
    return totals_json(summary, names, totals);
}

json_t *mpi_json(const struct summary *summary, double value)
{
    return json_measure(knows_mpi_time(summary) ? value : NAN);
}

json_t *mpi_spread_json(const struct summary *summary, const struct spread *spread)
{
    return knows_mpi_time(summary) ? spread_json(spread) : json_null();
}
