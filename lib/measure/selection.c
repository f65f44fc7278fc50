#include "measure/selection.h"

#include "measure/warn.h"
#include "support/files.h"
#include "support/filter.h"
#include "support/modules.h"
#include "support/settings.h"

#include <stdio.h>

struct group_switch {
    struct group_switch *next;
    bool is_on, has_matched;
    char name[];
};

/* All under the lock of the regions. */
static struct {
    struct filter filter, built_in; /* the run's, and the executable's */
    struct group_switch *groups;
    struct group_switch *skipped; /* the end of that list, which the settings gave */
    size_t regions_off;
} selection;

void selection_note_omission(struct thread_state *thread, struct region *region)
{
    struct setup setup;
    setup_begin(&setup, thread);
    region_note_omission(region, region->is_excluded ? OMISSION_FILTER : OMISSION_GROUP);
    setup_end(&setup);
}

/* ---- Switches ---- */

static void set_reason(struct region *region, enum off_reason reason, bool applies)
{
    uint8_t before = region->off_reasons, after = applies ? before | reason : before & ~reason;
    STORE(region->off_reasons, after);
    bool was_any_off = selection.regions_off > 0;
    selection.regions_off += (size_t)(after != 0) - (before != 0);
    if (was_any_off != (selection.regions_off > 0))
        threads_note_regions_off(!was_any_off);
}

/* `groups` is "a", "a|b" or "a | b". */
static bool is_among(const char *group, const char *groups)
{
    size_t length = strlen(group);
    for (const char *at = groups; at; at = strchr(at, '|')) {
        at += strspn(at, "| ");
        if (strncmp(at, group, length) == 0 && strchr("|", at[length + strspn(at + length, " ")]))
            return true;
    }
    return false;
}

void selection_regroup(struct region *region)
{
    bool is_off = false;
    for (struct group_switch *group = selection.groups; group; group = group->next) {
        if (!is_among(group->name, region->group))
            continue;
        is_off |= !group->is_on;
        STORE(group->has_matched, true);
    }
    set_reason(region, OFF_BY_GROUP, is_off);
}

void selection_switch_region(struct region *region, enum off_reason reason, bool is_on)
{
    regions_lock();
    set_reason(region, reason, !is_on);
    regions_unlock();
}

static struct group_switch *switch_of(const char *name)
{
    struct group_switch *group = selection.groups;
    while (group && !text_equal(group->name, name))
        group = group->next;
    if (!group && (group = perigee_core_allocate(sizeof *group + strlen(name) + 1))) {
        *group = (struct group_switch){.next = selection.groups, .is_on = true};
        memcpy(group->name, name, strlen(name) + 1);
        selection.groups = group;
    }
    return group;
}

void selection_switch_group(const char *name, bool is_on)
{
    regions_lock();
    struct group_switch *group = switch_of(name);
    if (group && group->is_on != is_on) {
        group->is_on = is_on;
        for (struct region *region = region_newest(); region; region = region->next)
            selection_regroup(region);
    }
    regions_unlock();
}

/* ---- The filter ---- */

void selection_admit(struct region *region)
{
    /* Lists written for TAU have "MPI_Send()". */
    char as_call[64] = "";
    if (region->kind == REGION_KIND_MPI)
        snprintf(as_call, sizeof as_call, "%s()", region->name);
    /* What was meant for the compiler must not cost a run its MPI calls. */
    region->is_excluded =
        !filter_keeps(&selection.filter, region->name, *as_call ? as_call : NULL) ||
        (!*as_call && !filter_keeps(&selection.built_in, region->name, NULL));
    selection_regroup(region);
}

const struct filter *selection_filter(void)
{
    return &selection.filter;
}

void selection_start(const char *directory)
{
    const char *name = setting_text(SETTING_FILTER);
    AUTO_FREE char *path = name ? absolute_path(directory, name) : NULL;
    struct error error;
    if (path && !filter_read(path, &selection.filter, &error))
        warn("%s; no region is filtered out", error.text);
    filter_note_matches(&selection.filter);
    struct module executable;
    if (module_of_executable(&executable))
        selection.built_in = filter_of_module(&executable);

    selection.groups = NULL; /* a forked child that starts afresh has its parent's */
    strings_t groups = text_split(setting_text(SETTING_SKIP_GROUPS), ",");
    FOR_EACH (group, groups)
        selection_switch_group(*group, false);
    strings_free(&groups);
    selection.skipped = selection.groups;
}

/* An item has the same number in every process, so the record shows which of them all ranks have.
 */
void selection_list_unmatched(terms_t *terms)
{
    enum {
        MOST_LISTED = 100
    };
    const struct filter *filter = &selection.filter;
    const size_t most = terms->count + MOST_LISTED;
    size_t number = 0;
    for (size_t list = 0; list < FILTER_LIST_COUNT && filter->has_matched[list]; list++)
        for (size_t i = 0; i < filter->lists[list].count; i++, number++)
            if (!LOAD(filter->has_matched[list][i]) && terms->count < most)
                terms_add_item(terms, "data.unmatched[]", number, filter->lists[list].items[i]);
    for (struct group_switch *group = selection.skipped; group; group = group->next, number++)
        if (!LOAD(group->has_matched))
            terms_add_item(terms, "data.unmatched[]", number, group->name);
}
