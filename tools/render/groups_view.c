/* Groups, each with its largest regions. */
#include "render/text_report.h"

#include "render/region_rows.h"
#include "support/units.h"

enum {
    REGIONS_OF_A_GROUP = 3
};

static int compare_members(const void *left, const void *right, void *regions)
{
    const struct flat_region *flat = regions;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = ORDER_OF(flat[b].totals.exclusive.spread.sum, flat[a].totals.exclusive.spread.sum);
    return order ? order : ORDER_OF(a, b);
}

static void add_group(struct region_table *rows, const struct group *group, size_t most)
{
    const struct summary *summary = rows->summary;
    add_region(rows, *group->name ? group->name : "(no group)", NULL, &group->totals,
               &group->totals.exclusive.spread, summary->thread_time);
    size_t count = group->regions.count;
    AUTO_FREE size_t *members = allocate(count, sizeof *members);
    for (size_t i = 0; i < count; i++)
        members[i] = group->regions.items[i];
    qsort_r(members, count, sizeof *members, compare_members, summary->flat.items);
    double omitted = 0;
    for (size_t i = 0; i < count; i++) {
        const struct flat_region *region = &summary->flat.items[members[i]];
        AUTO_FREE char *label = text_format("  %s", region->name);
        if (i < most)
            add_region(rows, label, region, &region->totals, &region->totals.exclusive.spread,
                       summary->thread_time);
        else
            omitted += region->totals.exclusive.spread.sum;
    }
    if (count > most) {
        AUTO_FREE char *label = text_format("  %zu more (--top all)", count - most);
        table_row(&rows->table);
        TABLE_CELLS(&rows->table, label, "", "", "", "",
                    share_text(omitted, summary->thread_time).text);
    }
}

void print_groups(const struct terminal *terminal, const struct overview *overview, size_t top)
{
    const struct summary *summary = &overview->summary;
    const struct groups *groups = &overview->groups;
    if (!groups->groups.count) {
        print_heading(terminal, "Groups: no region was entered");
        return;
    }
    print_heading(terminal, "Groups: exclusive time of a rank%s", threads_clause(summary));
    struct region_table rows = start_regions(summary, thread_time_heading(summary));
    size_t shown = LESSER(groups->groups.count, top);
    double omitted = 0;
    for (size_t i = 0; i < groups->groups.count; i++) {
        if (i < shown)
            add_group(&rows, &groups->groups.items[i], top == SIZE_MAX ? top : REGIONS_OF_A_GROUP);
        else
            omitted += groups->groups.items[i].totals.exclusive.spread.sum;
    }
    finish_regions(&rows, terminal);
    if (groups->overlap)
        print_paragraph(terminal, 2,
                        "a region in several groups counts in each, so the shares overlap");
    print_omitted(terminal, groups->groups.count - shown, "group", omitted, summary->thread_time);
}
