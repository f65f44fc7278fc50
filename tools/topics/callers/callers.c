#include "topics/callers/callers.h"

#include "support/units.h"
#include "topics/region_rows.h"

/* The node, at or above this one, that its region's nearest outer call called; 0 if there is none.
 */
static size_t way_back_in(const struct tree_node *tree, size_t node)
{
    for (size_t at = node; tree[at].parent >= ROOT_COUNT; at = tree[at].parent)
        if (tree[tree[at].parent].region == tree[node].region)
            return at;
    return 0;
}

/* The summary is finished, and not yet folded. */
static void find_edges(void *state, const struct overview *overview)
{
    const struct summary *summary = &overview->summary;
    call_edges_t edges = {0};
    struct index index = {0};
    const struct tree_node *tree = summary->tree.items;
    AUTO_FREE double *reentered = allocate(summary->tree.count, sizeof *reentered);
    for (size_t i = summary->tree.count; i-- > ROOT_COUNT;) {
        const struct region_totals *totals = &tree[i].totals;
        size_t way = way_back_in(tree, i), parent = tree[i].parent;
        size_t key[] = {parent < ROOT_COUNT ? NO_REGION : tree[parent].region, tree[i].region};
        struct call_edge *edge = INDEXED(edges, index, key);
        double time = totals->inclusive.spread.sum;
        reentered[way] += time;
        edge->caller = key[0];
        edge->callee = key[1];
        edge->calls += totals->calls.spread.sum;
        edge->untimed += totals->untimed;
        edge->of_callee += way ? 0 : time;
        edge->of_caller += GREATER(time - reentered[i], 0);
        edge->is_recursive |= way != 0;
    }
    index_free(&index);
    *(call_edges_t *)state = edges;
}

/* ---- The view: regions with their callers above them and their callees below ---- */

struct neighbour {
    const struct call_edge *edge;
    size_t region;
    double time;
};

struct butterfly {
    const struct overview *overview;
    const struct flat_region *region;
    struct text_table table;
    unsigned marks;
    bool has_recursion;
};

static int compare_neighbours(const void *left, const void *right)
{
    const struct neighbour *a = left, *b = right;
    int order = ORDER_OF(b->time, a->time);
    return order ? order : ORDER_OF(a->region, b->region);
}

/* A negative count of calls is left blank. */
static void add_row(struct butterfly *view, const char *label, unsigned marks, double calls,
                    double time)
{
    const struct spread *whole = &view->region->totals.inclusive.spread;
    double ranks = (double)whole->ranks;
    start_marked_row(&view->table, label, marks, &view->marks);
    TABLE_CELLS(&view->table, calls < 0 ? "" : count_text(calls / ranks).text,
                seconds_text(time / ranks).text, share_text(time, whole->sum).text);
}

static void add_neighbours(struct butterfly *view, bool are_callers, size_t top)
{
    const struct flat_region *flat = view->overview->summary.flat.items;
    const char *verb = are_callers ? "from" : "calls";
    ARRAY(struct neighbour) neighbours = {0};
    FOR_EACH (edge, *call_edges_of(view->overview))
        if ((are_callers ? edge->callee : edge->caller) == (size_t)(view->region - flat))
            *ARRAY_ADD(neighbours) = are_callers
                                         ? (struct neighbour){edge, edge->caller, edge->of_callee}
                                         : (struct neighbour){edge, edge->callee, edge->of_caller};
    ARRAY_SORT(neighbours, compare_neighbours);
    double other_calls = 0, other_time = 0;
    for (size_t i = 0; i < neighbours.count; i++) {
        const struct neighbour *next = &neighbours.items[i];
        if (i >= top) {
            other_calls += next->edge->calls;
            other_time += next->time;
            continue;
        }
        const struct flat_region *other = next->region == NO_REGION ? NULL : &flat[next->region];
        AUTO_FREE char *label =
            text_format("  %s %s%s", verb, other ? other->name : "the top level",
                        next->edge->is_recursive ? " (recursive)" : "");
        unsigned marks = marks_of(other, NULL) | (next->edge->untimed > 0 ? MARK_THROTTLED : 0);
        add_row(view, label, marks, next->edge->calls, next->time);
        view->has_recursion |= next->edge->is_recursive;
    }
    if (neighbours.count > top) {
        AUTO_FREE char *label =
            text_format("  %s %s (--top all)", verb,
                        plural_text((int64_t)(neighbours.count - top), "other").text);
        add_row(view, label, 0, other_calls, other_time);
    }
    ARRAY_FREE(neighbours);
}

static void add_butterfly(struct butterfly *view, const struct flat_region *region, size_t top)
{
    const struct region_totals *totals = &region->totals;
    if (view->region)
        table_row(&view->table);
    view->region = region;
    add_row(view, region->name, marks_of(region, totals), totals->calls.spread.sum,
            totals->inclusive.spread.sum);
    add_neighbours(view, true, top);
    add_row(view, "  in itself", 0, -1, totals->exclusive.spread.sum);
    add_neighbours(view, false, top);
}

static void print_callers(const struct terminal *terminal, const struct overview *overview,
                          size_t top)
{
    const struct summary *summary = &overview->summary;
    const char *wanted = overview->request.region;
    if (!summary->flat.count) {
        print_heading(terminal, "Callers and callees: no region was entered");
        return;
    }
    struct butterfly view = {.overview = overview, .table.text_columns = 1};
    table_row(&view.table);
    TABLE_CELLS(&view.table, "", "calls", "time", "of region");
    AUTO_FREE const struct flat_region **sorted = regions_by_time(summary);
    double omitted = 0;
    for (size_t i = 0; i < summary->flat.count; i++) {
        if (wanted ? text_equal(sorted[i]->name, wanted) : i < top)
            add_butterfly(&view, sorted[i], top);
        else
            omitted += sorted[i]->totals.exclusive.spread.sum;
    }
    print_heading(terminal, "Callers and callees: mean of the ranks that entered the region%s",
                  has_threads(summary) ? ", each summed over its threads" : "");
    table_print(&view.table, terminal);
    print_marks(terminal, view.marks);
    if (view.has_recursion)
        print_paragraph(
            terminal, 2,
            "recursive time counts once: for the outermost caller, and the innermost callee");
    if (!wanted && summary->flat.count > top)
        print_paragraph(
            terminal, 2,
            "not shown: %s with %s %s; --region NAME shows one, and --top all shows them all",
            plural_text((int64_t)(summary->flat.count - top), "region").text,
            share_text(omitted, summary->thread_time).text, thread_time_heading(summary));
}

/* ---- JSON ---- */

static size_t edge_count(const struct overview *overview)
{
    return call_edges_of(overview)->count;
}

static json_t *edge_row(const struct overview *overview, size_t position)
{
    const struct call_edge *edge = &call_edges_of(overview)->items[position];
    return json_pack("{so so so sI sf sf sb}", "caller", position_json(edge->caller), "callee",
                     position_json(edge->callee), "calls", whole_json(edge->calls), "untimed_calls",
                     whole_number(edge->untimed), "of_callee_s", edge->of_callee, "of_caller_s",
                     edge->of_caller, "recursive", edge->is_recursive);
}

const struct topic callers_topic = {
    .name = "callers",
    .state_size = sizeof(call_edges_t),
    .study = find_edges,
    .release = array_free,
    .print = print_callers,
    .json = JSON_MEMBERS({"callers", .row_count = edge_count, .row = edge_row}),
    .top = 8,
};
