#include "analysis/groups.h"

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

void groups_add(struct groups *groups, const struct summary *summary, const struct rank_paths *rank)
{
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

void groups_finish(struct groups *groups)
{
    FOR_EACH (group, groups->groups)
        totals_finish(&group->totals);
    ARRAY_SORT(groups->groups, compare_groups);
}

void groups_free(struct groups *groups)
{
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
