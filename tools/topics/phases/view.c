/* The phases as a tree, and then for each its flat profile and its iterations. */
#include "topics/phases/phases.h"

#include "document/bars.h"
#include "support/units.h"
#include "topics/region_rows.h"

#include <inttypes.h>

enum {
    BAR_WIDTH = 16,
    DEEPEST_INDENT = 8
};

struct placed_phase {
    const struct phase *phase;
    size_t depth;
};

typedef ARRAY(struct placed_phase) placed_phases_t;

static double time_of(const struct phase *phase)
{
    return phase->totals.inclusive.spread.sum;
}

/* A parent comes before its children, even when it took no longer. */
static int compare_phases(const void *left, const void *right)
{
    const struct phase *a = ((const struct placed_phase *)left)->phase;
    const struct phase *b = ((const struct placed_phase *)right)->phase;
    int order = ORDER_OF(time_of(b), time_of(a));
    return order ? order : ORDER_OF(a, b);
}

/* The `top` longest, each followed by those inside it, in the order that they first began. */
static placed_phases_t outline(const struct phases *phases, size_t top)
{
    const struct phase *all = phases->phases.items;
    placed_phases_t longest = {0}, pending = {0}, ordered = {0};
    FOR_EACH (phase, phases->phases)
        ARRAY_ADD(longest)->phase = phase;
    ARRAY_SORT(longest, compare_phases);
    AUTO_FREE bool *is_shown = allocate(longest.count, sizeof *is_shown);
    for (size_t i = 0; i < LESSER(longest.count, top); i++)
        is_shown[longest.items[i].phase - all] = true;

    for (struct placed_phase at = {0};; *ARRAY_ADD(ordered) = at) {
        size_t parent = at.phase ? (size_t)(at.phase - all) : NO_PHASE;
        for (size_t i = phases->phases.count; i-- > 0;)
            if (is_shown[i] && all[i].parent == parent)
                *ARRAY_ADD(pending) = (struct placed_phase){&all[i], at.depth + 1};
        if (!pending.count)
            break;
        at = pending.items[--pending.count];
    }
    ARRAY_FREE(longest);
    ARRAY_FREE(pending);
    return ordered;
}

static char *phase_path(const struct overview *overview, const struct phase *phase)
{
    const struct flat_region *flat = overview->summary.flat.items;
    char *path = text_copy(flat[phase->region].name);
    while (phase->parent != NO_PHASE) {
        phase = &phases_of(overview)->phases.items[phase->parent];
        AUTO_FREE char *inner = path;
        path = text_format("%s => %s", flat[phase->region].name, inner);
    }
    return path;
}

/* ---- A phase's flat profile ---- */

struct part {
    const char *remark;
    size_t region;
    const struct region_totals *totals;
    const struct spread *time;
};

static int compare_parts(const void *left, const void *right)
{
    const struct part *a = left, *b = right;
    int order = ORDER_OF(b->time->sum, a->time->sum);
    return order ? order : ORDER_OF(a->region, b->region);
}

static void print_parts(const struct terminal *terminal, const struct overview *overview,
                        const struct phase *phase, size_t top)
{
    const struct summary *summary = &overview->summary;
    ARRAY(struct part) parts = {0};
    *ARRAY_ADD(parts) =
        (struct part){" (itself)", phase->region, &phase->totals, &phase->totals.exclusive.spread};
    FOR_EACH (inner, phase->regions)
        *ARRAY_ADD(parts) =
            (struct part){"", inner->region, &inner->totals, &inner->totals.exclusive.spread};
    FOR_EACH (inner, phases_of(overview)->phases)
        if (inner->parent == (size_t)(phase - phases_of(overview)->phases.items))
            *ARRAY_ADD(parts) = (struct part){" (whole phase)", inner->region, &inner->totals,
                                              &inner->totals.inclusive.spread};
    ARRAY_SORT(parts, compare_parts);

    struct region_table rows = start_regions(summary, "of phase");
    double omitted = 0;
    for (size_t i = 0; i < parts.count; i++) {
        const struct part *part = &parts.items[i];
        const struct flat_region *region = &summary->flat.items[part->region];
        AUTO_FREE char *label = text_format("%s%s", region->name, part->remark);
        if (i < top)
            add_region(&rows, label, region, part->totals, part->time, time_of(phase));
        else
            omitted += part->time->sum;
    }
    finish_regions(&rows, terminal);
    print_omitted(terminal, parts.count - LESSER(parts.count, top), "region", omitted,
                  time_of(phase));
    ARRAY_FREE(parts);
}

/* ---- Its iterations ---- */

static char *range_text(const struct iteration_range *range)
{
    return range->first == range->last
               ? text_format("%" PRId64, range->first)
               : text_format("%" PRId64 "-%" PRId64, range->first, range->last);
}

static void print_slowest(const struct terminal *terminal, const struct iterations *iterations)
{
    const struct iteration_range *slowest = iterations->ranges.items;
    FOR_EACH (range, iterations->ranges)
        slowest = range->longest > slowest->longest ? range : slowest;
    AUTO_FREE char *range = range_text(slowest);
    if (!slowest->is_estimated)
        print_paragraph(terminal, 2, "the slowest took %s: %s %s, on rank %" PRId64,
                        seconds_text(slowest->longest).text,
                        slowest->first == slowest->last ? "iteration" : "one of", range,
                        slowest->longest_rank);
}

static void print_iterations(const struct terminal *terminal, const struct overview *overview,
                             const struct iterations *iterations, size_t most)
{
    iteration_ranges_t rows = iterations_joined(iterations, most);
    bool knows_mpi = knows_mpi_time(&overview->summary), is_estimated = false;
    double greatest = 0;
    FOR_EACH (row, rows)
        greatest = fmax(greatest, row->time / row->calls);
    struct text_table table = {.text_columns = 2};
    table_row(&table);
    TABLE_CELLS(&table, "iterations", "", "mean", "min", "max", knows_mpi ? "of it in MPI" : NULL);
    FOR_EACH (row, rows) {
        AUTO_FREE char *range = range_text(row);
        AUTO_FREE char *label = text_format("%s%s", range, row->is_estimated ? " ?" : "");
        AUTO_FREE char *bar = bar_text(terminal, row->time / row->calls / greatest, BAR_WIDTH);
        table_row(&table);
        TABLE_CELLS(&table, label, terminal->width >= 80 ? bar : "",
                    seconds_text(row->time / row->calls).text, seconds_text(row->shortest).text,
                    seconds_text(row->longest).text,
                    knows_mpi ? share_text(row->in_mpi, row->time).text : NULL);
        is_estimated |= row->is_estimated;
    }
    table_print(&table, terminal);
    if (is_estimated)
        print_paragraph(
            terminal, 2,
            "? estimated: ranks kept different ranges, whose time is shared out evenly");
    if (overview->request.selection.snapshot)
        print_paragraph(terminal, 2,
                        "a snapshot keeps no extremes, so min and max are of each range's mean");
    else
        print_slowest(terminal, iterations);
    if (rows.count < iterations->ranges.count)
        print_paragraph(terminal, 2, "%s are joined into these rows; --top all keeps them apart",
                        plural_text((int64_t)iterations->ranges.count, "range").text);
    ARRAY_FREE(rows);
}

void print_phases(const struct terminal *terminal, const struct overview *overview, size_t top)
{
    const struct summary *summary = &overview->summary;
    if (!phases_of(overview)->phases.count) {
        print_heading(terminal, "Phases: there were none; perigee_phase_begin() begins one");
        return;
    }
    placed_phases_t shown = outline(phases_of(overview), top);
    print_heading(terminal, "Phases: inclusive time of a rank%s", threads_clause(summary));
    struct region_table rows = start_regions(summary, thread_time_heading(summary));
    FOR_EACH (placed, shown) {
        const struct phase *phase = placed->phase;
        const struct flat_region *region = &summary->flat.items[phase->region];
        AUTO_FREE char *label = text_format(
            "%*s%s", (int)(2 * LESSER(placed->depth - 1, DEEPEST_INDENT)), "", region->name);
        add_region(&rows, label, region, &phase->totals, &phase->totals.inclusive.spread,
                   summary->thread_time);
    }
    finish_regions(&rows, terminal);
    print_cut(terminal, phases_of(overview)->phases.count - shown.count, "shorter phase");

    FOR_EACH (placed, shown) {
        const struct phase *phase = placed->phase;
        AUTO_FREE char *path = phase_path(overview, phase);
        print_heading(terminal, "Phase %s: exclusive time of a rank", path);
        print_parts(terminal, overview, phase, top);
        if (!phase->iterations.ranges.count)
            continue;
        print_heading(terminal, "Phase %s: time of one iteration, over the ranks", path);
        print_iterations(terminal, overview, &phase->iterations, top);
    }
    ARRAY_FREE(shown);
}

static json_t *iterations_json(const struct overview *overview, const struct iterations *iterations)
{
    json_t *list = json_array();
    FOR_EACH (range, iterations->ranges)
        json_array_append_new(
            list, json_pack("{sI sI sf sf so sf sf sI sb}", "first", (json_int_t)range->first,
                            "last", (json_int_t)range->last, "calls", range->calls, "time_s",
                            range->time, "in_mpi_s", mpi_json(&overview->summary, range->in_mpi),
                            "min_s", range->shortest, "max_s", range->longest, "max_rank",
                            (json_int_t)range->longest_rank, "estimated", range->is_estimated));
    return list;
}

json_t *phases_json(const struct overview *overview)
{
    const struct summary *summary = &overview->summary;
    json_t *list = json_array();
    FOR_EACH (phase, phases_of(overview)->phases) {
        json_t *regions = json_array();
        FOR_EACH (inner, phase->regions)
            json_array_append_new(regions, region_json(summary, inner->region, &inner->totals));
        json_t *inside =
            json_pack("{so so so so}", "parent", position_json(phase->parent), "in_mpi_s",
                      mpi_json(&overview->summary, phase->in_mpi), "regions", regions, "iterations",
                      iterations_json(overview, &phase->iterations));
        json_array_append_new(
            list, json_joined(region_json(summary, phase->region, &phase->totals), inside));
    }
    return list;
}
