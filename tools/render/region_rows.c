#include "render/region_rows.h"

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
