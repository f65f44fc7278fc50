/* Regions summed by group. One that is in the groups "a|b" counts in both. */
#include "analysis/overview.h"
#include "support/units.h"
#include "topics/region_rows.h"

typedef ARRAY(size_t) positions_t;

struct group {
    char *name;                  /* empty for the regions that have none */
    struct region_totals totals; /* a region inside another of the group counts once */
    positions_t regions;         /* in the flat list */
};

struct groups {
    ARRAY(struct group) groups; /* by exclusive time, once finished */
    bool overlap;               /* some region is in several */
    ARRAY(positions_t) of_region;
    struct index index;
};

static bool has_position(const positions_t *list, size_t wanted)
{
    FOR_EACH (position, *list)
        if (*position == wanted)
            return true;
    return false;
}

static void enrol_region(struct groups *groups, const struct flat_region *region, size_t number)
{
    positions_t *own = ARRAY_ADD(groups->of_region);
    strings_t names = text_split(region->group, "|");
    if (!names.count)
        strings_add(&names, "");
    FOR_EACH (name, names) {
        struct group *group = INDEXED_BY_TEXT(groups->groups, groups->index, *name);
        size_t position = (size_t)(group - groups->groups.items);
        if (!group->name)
            group->name = text_copy(*name);
        if (has_position(own, position))
            continue;
        *ARRAY_ADD(*own) = position;
        *ARRAY_ADD(group->regions) = number;
    }
    groups->overlap |= own->count > 1;
    strings_free(&names);
}

static bool is_inside(const struct groups *groups, const struct rank_paths *rank,
                      const struct call_path *path, size_t group)
{
    for (int64_t at = path->node.parent; rank->regions[at] != NO_REGION;
         at = rank->paths.paths.items[at].node.parent)
        if (has_position(&groups->of_region.items[rank->regions[at]], group))
            return true;
    return false;
}

static void add(void *state, const struct topic_rank *added)
{
    struct groups *groups = state;
    const struct summary *summary = &added->overview->summary;
    const struct rank_paths *rank = added->paths;
    for (size_t i = groups->of_region.count; i < summary->flat.count; i++)
        enrol_region(groups, &summary->flat.items[i], i);
    for (size_t i = 0; i < rank->paths.paths.count; i++) {
        const struct call_path *path = &rank->paths.paths.items[i];
        if (rank->regions[i] == NO_REGION)
            continue;
        FOR_EACH (group, groups->of_region.items[rank->regions[i]])
            totals_add(&groups->groups.items[*group].totals, rank, path,
                       !is_inside(groups, rank, path, *group));
    }
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    int order = ORDER_OF(b->totals.exclusive.spread.sum, a->totals.exclusive.spread.sum);
    return order ? order : ORDER_OF(a->regions.items[0], b->regions.items[0]);
}

static void finish(void *state)
{
    struct groups *groups = state;
    FOR_EACH (group, groups->groups)
        totals_finish(&group->totals);
    ARRAY_SORT(groups->groups, compare_groups);
}

static void release(void *state)
{
    struct groups *groups = state;
    FOR_EACH (group, groups->groups) {
        free(group->name);
        totals_free(&group->totals);
        ARRAY_FREE(group->regions);
    }
    FOR_EACH (own, groups->of_region)
        ARRAY_FREE(*own);
    ARRAY_FREE(groups->groups);
    ARRAY_FREE(groups->of_region);
    index_free(&groups->index);
}

/* ---- The view: each group with its largest regions ---- */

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

static void print_groups(const struct terminal *terminal, const struct overview *overview,
                         size_t top)
{
    const struct summary *summary = &overview->summary;
    const struct groups *groups = overview->topics[TOPIC_groups];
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

static json_t *groups_json(const struct overview *overview)
{
    const struct groups *groups = overview->topics[TOPIC_groups];
    json_t *list = json_array();
    FOR_EACH (group, groups->groups) {
        json_t *regions = json_array();
        FOR_EACH (region, group->regions)
            json_array_append_new(regions, position_json(*region));
        json_t *item = json_pack("{so so}", "name", json_text(group->name), "regions", regions);
        json_array_append_new(list, totals_json(&overview->summary, item, &group->totals));
    }
    return list;
}

const struct topic groups_topic = {
    .name = "groups",
    .state_size = sizeof(struct groups),
    .add = add,
    .finish = finish,
    .release = release,
    .print = print_groups,
    .json = JSON_MEMBERS({"groups", .value = groups_json}),
};
