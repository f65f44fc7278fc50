/* The parts of the JSON report. Each returns a new value. */
#pragma once

#include "analysis/overview.h"
#include "document/json.h"

static inline json_int_t whole_number(double sum)
{
    return sum < 0x1p63 ? (json_int_t)sum : INT64_MAX;
}

/* NAN, for what was not measured, becomes null. */
static inline json_t *whole_json(double sum)
{
    return isnan(sum) ? json_null() : json_integer(whole_number(sum));
}

/* Takes both objects, and gives the first with the members of the second. */
static inline json_t *json_joined(json_t *object, json_t *more)
{
    json_object_update(object, more);
    json_decref(more);
    return object;
}

/* `wanted` has a flag for each row of a list; NULL wants them all. */
static inline bool is_wanted(const bool *wanted, size_t position)
{
    return !wanted || wanted[position];
}

/* json_report.c. The outline is the report with null for its longest lists: regions, tree and
 * callers. */
json_t *outline_json(const struct overview *overview);
/* Other lists give positions in this one, so a region that is not wanted is null. */
json_t *flat_json(const struct summary *summary, const bool *wanted);
/* The parent of a wanted path must be wanted too. */
json_t *tree_json(const struct summary *summary, const bool *wanted);
json_t *spread_json(const struct spread *spread); /* null if no rank has a value */
/* Takes `object`, and adds the totals to it. */
json_t *totals_json(const struct summary *summary, json_t *object,
                    const struct region_totals *totals);
json_t *region_json(const struct summary *summary, size_t number,
                    const struct region_totals *totals);

/* json_audit.c: an object with the keys audit, efficiency and findings. */
json_t *audit_json(const struct overview *overview);

json_t *texts_json(const strings_t *texts);

/* json_sections.c */
json_t *sections_json(const struct overview *overview);

/* json_views.c */
json_t *selection_json(const struct overview *overview);
json_t *omitted_json(const struct summary *summary);
json_t *overhead_json(const struct overhead *overhead);
json_t *callers_json(const struct overview *overview, const bool *wanted);
json_t *groups_json(const struct overview *overview);
json_t *phases_json(const struct overview *overview);
json_t *events_json(const struct event_sums *sums);
json_t *snapshots_json(const struct overview *overview);
json_t *timeline_json(const struct overview *overview);
