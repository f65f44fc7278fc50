#include "analysis/callers.h"

/* The node, at or above this one, that its region's nearest outer call called; 0 if there is none.
 */
static size_t way_back_in(const struct tree_node *tree, size_t node)
{
    for (size_t at = node; tree[at].parent >= ROOT_COUNT; at = tree[at].parent)
        if (tree[tree[at].parent].region == tree[node].region)
            return at;
    return 0;
}

call_edges_t call_edges_of(const struct summary *summary)
{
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
    return edges;
}
