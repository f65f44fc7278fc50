/* Where the time went: in and outside MPI, down the call tree, and by region. */
#include "topics/regions/regions.h"

#include "analysis/efficiency.h"
#include "support/units.h"
#include "topics/region_rows.h"

#include <inttypes.h>
#include <math.h>

enum {
    DEEPEST_INDENT = 12
};

void print_time(const struct terminal *terminal, const struct summary *summary)
{
    bool knows_mpi = knows_mpi_time(summary);
    const struct {
        const char *label;
        const struct spread *spread;
        bool is_shown;
    } rows[] = {
        {"whole run", &summary->whole, true},
        {"  outside MPI", &summary->outside_mpi, knows_mpi},
        {"  in MPI calls", &summary->in_mpi, knows_mpi},
        {"  starting and ending MPI", &summary->starting_and_ending, knows_mpi},
        {"  paused, not measured", &summary->paused, summary->paused.max > 0},
    };
    print_heading(terminal, "Time of a rank%s", has_threads(summary) ? "'s first thread" : "");
    struct text_table table = {.text_columns = 1};
    table_row(&table);
    TABLE_CELLS(&table, "", "mean", "min", "max", "of run");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (!rows[i].is_shown)
            continue;
        table_row(&table);
        table_cell(&table, rows[i].label);
        add_spread(&table, rows[i].spread, summary->whole.sum);
    }
    table_print(&table, terminal);

    struct efficiency efficiency = efficiency_of(summary);
    if (!summary->has_mpi)
        print_paragraph(terminal, 2, "time in MPI: not measured, since no MPI call was seen");
    else if (!knows_mpi)
        print_paragraph(terminal, 2,
                        "time in MPI and efficiencies: not measured, since MPI calls were left out "
                        "or throttled");
    else if (summary->useful.ranks > 1 && !isnan(efficiency.parallel))
        print_paragraph(terminal, 2,
                        "MPI's parallel efficiency %.2f = load balance %.2f x communication %.2f",
                        efficiency.parallel, efficiency.load_balance, efficiency.communication);
}

/* ---- The call tree ---- */

struct placed_node {
    const struct tree_node *node;
    size_t depth;
    struct placed_node *first_child, *next_sibling;
};

/* A parent comes before its children, even when it took no longer. */
static int compare_by_time(const void *left, const void *right)
{
    const struct tree_node *a = (*(struct placed_node *const *)left)->node;
    const struct tree_node *b = (*(struct placed_node *const *)right)->node;
    int order = ORDER_OF(b->totals.inclusive.spread.sum, a->totals.inclusive.spread.sum);
    return order ? order : ORDER_OF(a, b);
}

static void add_subtree(struct region_table *regions, const struct placed_node *root, double whole)
{
    ARRAY(const struct placed_node *) pending = {0};
    *ARRAY_ADD(pending) = root->first_child;
    while (pending.count) {
        const struct placed_node *placed = pending.items[--pending.count];
        if (!placed)
            continue;
        const struct flat_region *region = &regions->summary->flat.items[placed->node->region];
        const char *name = region->name;
        AUTO_FREE char *label =
            placed->depth <= DEEPEST_INDENT
                ? text_format("%*s%s", (int)(2 * placed->depth - 2), "", name)
                : text_format("%*s[%zu] %s", 2 * DEEPEST_INDENT - 2, "", placed->depth, name);
        add_region(regions, label, region, &placed->node->totals,
                   &placed->node->totals.inclusive.spread, whole);
        *ARRAY_ADD(pending) = placed->next_sibling;
        *ARRAY_ADD(pending) = placed->first_child;
    }
    ARRAY_FREE(pending);
}

/* Shows the `top` longest paths under one root. */
static void print_tree_of(const struct terminal *terminal, const struct summary *summary,
                          size_t root, size_t top)
{
    AUTO_FREE struct placed_node *placed = allocate(summary->tree.count, sizeof *placed);
    ARRAY(struct placed_node *) order = {0};
    placed[root].node = &summary->tree.items[root];
    for (size_t i = ROOT_COUNT; i < summary->tree.count; i++) {
        const struct placed_node *parent = &placed[summary->tree.items[i].parent];
        if (parent->node) {
            placed[i] =
                (struct placed_node){.node = &summary->tree.items[i], .depth = parent->depth + 1};
            *ARRAY_ADD(order) = &placed[i];
        }
    }
    if (order.count == 0)
        return;
    ARRAY_SORT(order, compare_by_time);
    size_t shown = LESSER(order.count, top);
    size_t folded = 0;
    double omitted = 0, whole = placed[root].node->totals.inclusive.spread.sum;
    for (size_t i = order.count; i-- > 0;) {
        struct placed_node *child = order.items[i], *parent = &placed[child->node->parent];
        folded += child->node->folded;
        if (i >= shown) {
            omitted += child->node->totals.exclusive.spread.sum;
        } else {
            child->next_sibling = parent->first_child;
            parent->first_child = child;
        }
    }

    print_heading(terminal, "Call tree%s: %s",
                  root == OTHER_THREADS ? " of the other threads, summed" : "",
                  summary->lacks & LACKS_PATHS ? "time of a rank, with only the callees shown"
                                               : "inclusive time of a rank");
    struct region_table regions =
        start_regions(summary, root == OTHER_THREADS ? "of theirs" : "of run");
    add_subtree(&regions, &placed[root], whole);
    finish_regions(&regions, terminal);
    print_omitted(terminal, order.count - shown, "path", omitted, whole);
    if (folded)
        print_paragraph(terminal, 2, "folded into the rows above them by --depth: %s",
                        plural_text((int64_t)folded, "deeper path").text);
    ARRAY_FREE(order);
}

void print_tree(const struct terminal *terminal, const struct overview *overview, size_t top)
{
    const struct summary *summary = &overview->summary;
    print_tree_of(terminal, summary, FIRST_THREADS, top);
    print_tree_of(terminal, summary, OTHER_THREADS, top);
}

/* ---- The flat list ---- */

static void add_rest(struct region_table *regions, const struct spread *rest)
{
    table_row(&regions->table);
    TABLE_CELLS(&regions->table, "(in no region)", "");
    add_spread(&regions->table, rest, regions->summary->thread_time);
}

void print_flat(const struct terminal *terminal, const struct overview *overview, size_t top)
{
    const struct summary *summary = &overview->summary;
    if (summary->flat.count == 0)
        return;
    print_heading(terminal, "Flat profile: exclusive time of a rank%s", threads_clause(summary));
    AUTO_FREE const struct flat_region **sorted = regions_by_time(summary);
    struct region_table regions = start_regions(summary, thread_time_heading(summary));
    double omitted = 0;
    /* Without regions of its own, this is all of a program's computing. */
    const struct spread *rest = &summary->in_no_region.spread;
    const size_t hidden = EXCESS(summary->flat.count, top);
    /* A whole table adds up, to the tenth of a percent that it shows. */
    bool owes_rest = rest->sum >= (hidden ? 0.01 : 0.0005) * summary->thread_time && rest->sum > 0;
    for (size_t i = 0; i < summary->flat.count; i++) {
        const struct region_totals *totals = &sorted[i]->totals;
        /* Past the cut it would seem to outrank the regions between. */
        if (owes_rest && i <= top && rest->sum >= totals->exclusive.spread.sum) {
            add_rest(&regions, rest);
            owes_rest = false;
        }
        if (i < top)
            add_region(&regions, sorted[i]->name, sorted[i], totals, &totals->exclusive.spread,
                       summary->thread_time);
        else
            omitted += totals->exclusive.spread.sum;
    }
    if (owes_rest && !hidden)
        add_rest(&regions, rest);
    finish_regions(&regions, terminal);
    if (owes_rest && hidden)
        print_paragraph(terminal, 2, "not shown: %s with %s, and %s in none; --top all shows them",
                        plural_text((int64_t)hidden, "region").text,
                        share_text(omitted, summary->thread_time).text,
                        share_text(rest->sum, summary->thread_time).text);
    else
        print_omitted(terminal, hidden, "region", omitted, summary->thread_time);
}

/* ---- Counters ---- */

static const struct counter_sum *sum_of(const struct flat_region *region, size_t counter)
{
    static const struct counter_sum none;
    return counter < region->totals.counters.count ? &region->totals.counters.items[counter]
                                                   : &none;
}

static int compare_counts(const void *left, const void *right, void *counter)
{
    return ORDER_OF(
        sum_of(*(const struct flat_region *const *)right, *(size_t *)counter)->exclusive,
        sum_of(*(const struct flat_region *const *)left, *(size_t *)counter)->exclusive);
}

static void print_counter(const struct terminal *terminal, const struct summary *summary,
                          size_t number, size_t top)
{
    const struct summary_counter *counter = &summary->counters.items[number];
    AUTO_FREE const struct flat_region **sorted = regions_by_time(summary);
    qsort_r(sorted, summary->flat.count, sizeof(void *), compare_counts, &number);
    struct text_table table = {.text_columns = 1};
    table_row(&table);
    TABLE_CELLS(&table, "", "inclusive", "exclusive", "of all");
    double omitted = 0;
    unsigned marks = 0;
    for (size_t i = 0; i < summary->flat.count; i++) {
        const struct counter_sum *sum = sum_of(sorted[i], number);
        omitted += i < top ? 0 : sum->exclusive;
        if (i >= top)
            continue;
        start_marked_row(&table, sorted[i]->name, marks_of(sorted[i], &sorted[i]->totals), &marks);
        if (sum->is_measured)
            TABLE_CELLS(&table, count_text(sum->inclusive).text, count_text(sum->exclusive).text,
                        share_text(sum->exclusive, counter->total).text);
        else
            TABLE_CELLS(&table, "not measured");
    }
    table_print(&table, terminal);
    print_marks(terminal, marks);
    print_omitted(terminal, summary->flat.count - LESSER(summary->flat.count, top), "region",
                  omitted, counter->total);
}

char *counter_total_text(const struct summary *summary, const struct summary_counter *counter)
{
    if (!counter->threads)
        return text_format("%s: not measured (unavailable)", counter->name);
    return text_format("%s: %s%s in all, from %" PRId64 " of %s and %" PRId64 " of %s",
                       counter->name, counter->is_estimated ? "an estimated " : "",
                       count_text(counter->total).text, counter->ranks,
                       plural_text(summary->whole.ranks, "rank").text, counter->threads,
                       plural_text(summary->threads, "thread").text);
}

void print_counters(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    for (size_t i = 0; i < summary->counters.count; i++) {
        AUTO_FREE char *total = counter_total_text(summary, &summary->counters.items[i]);
        print_heading(terminal, "%s", total);
        if (summary->counters.items[i].threads)
            print_counter(terminal, summary, i, top);
    }
}
