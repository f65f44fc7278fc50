/* Clusters of ranks, their hierarchy, and what varies with what. */
#include "topics/clusters/sentences.h"

#include "support/host_list.h"
#include "support/units.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_LIST = 40, /* of ranks or nodes, in characters */
    MOST_LOADINGS = 4,
};

/* Takes a list with commas, and cuts it at one unless all is to be shown. */
static char *shortened(char *list, size_t top)
{
    if (top == SIZE_MAX || strlen(list) <= LONGEST_LIST)
        return list;
    const char *comma = memrchr(list, ',', LONGEST_LIST);
    char *start = text_format("%.*s,...", comma ? (int)(comma - list) : LONGEST_LIST, list);
    free(list);
    return start;
}

static void print_cluster(const struct terminal *terminal, const struct mining *mining,
                          const struct cluster *cluster, size_t top)
{
    AUTO_FREE char *ranks = shortened(rank_set_text(&cluster->ranks), top);
    AUTO_FREE char *nodes = shortened(host_list_text(&cluster->nodes), top);
    AUTO_FREE char *description = cluster_sentence(mining, cluster);
    AUTO_FREE char *cause = cause_sentence(cluster);
    print_paragraph(terminal, 2, "%td. %s (%s) on %s%s (%s)", cluster - mining->clusters.items + 1,
                    plural_text((int64_t)cluster->size, "rank").text, ranks,
                    cluster->has_whole_nodes ? "" : "part of ",
                    plural_text((int64_t)cluster->nodes.count, "node").text, nodes);
    print_paragraph(terminal, 5, "%s", description);
    if (cause)
        print_paragraph(terminal, 5, "%s", cause);
}

static void print_cluster_list(const struct terminal *terminal, const struct mining *mining,
                               size_t top)
{
    size_t ranks = mining->features.points.rows, shown = LESSER(mining->clusters.count, top);
    print_heading(terminal, "Clusters: %zu among %zu ranks, by exclusive time in each region",
                  mining->clusters.count, ranks);
    size_t omitted = ranks;
    for (size_t i = 0; i < shown; i++) {
        print_cluster(terminal, mining, &mining->clusters.items[i], top);
        omitted -= mining->clusters.items[i].size;
    }
    if (omitted)
        print_paragraph(terminal, 2, "not shown: %s with %s; --top all shows them",
                        plural_text((int64_t)(mining->clusters.count - shown), "cluster").text,
                        plural_text((int64_t)omitted, "rank").text);
}

static void print_influences(const struct terminal *terminal, const struct mining *mining,
                             size_t top)
{
    size_t count = mining->influences.count;
    print_heading(terminal, "Metadata%s",
                  count ? " that goes with the times" : ": no term goes with the times");
    for (size_t i = 0; i < LESSER(count, top); i++) {
        AUTO_FREE char *sentence = influence_sentence(mining, &mining->influences.items[i]);
        print_paragraph(terminal, 2, "%s", sentence);
    }
    print_cut(terminal, EXCESS(count, top), "term");
}

/* ---- The hierarchy ---- */

static void gather_ranks(const struct mining *mining, size_t branch, rank_list_t *ranks)
{
    if (branch < mining->leaves.count) {
        rank_list_add_set(ranks, &mining->leaves.items[branch]);
        return;
    }
    const struct merge *merge = &mining->merges.items[branch - mining->leaves.count];
    gather_ranks(mining, merge->left, ranks);
    gather_ranks(mining, merge->right, ranks);
}

/* Branches from `first_split` on are shown with their halves. */
static void add_branch(struct text_table *table, const struct mining *mining, size_t branch,
                       size_t first_split, int depth, size_t top)
{
    rank_list_t list = {0};
    gather_ranks(mining, branch, &list);
    struct figure size = count_text((double)list.count);
    rank_set_t set = rank_set_from_list(&list);
    AUTO_FREE char *ranks = shortened(rank_set_text(&set), top);
    ARRAY_FREE(set);
    AUTO_FREE char *label = text_format("%*s%s", 2 * depth, "", ranks);
    const struct merge *merge =
        branch < mining->leaves.count ? NULL : &mining->merges.items[branch - mining->leaves.count];
    table_row(table);
    TABLE_CELLS(table, label, size.text, merge ? seconds_text(merge->distance).text : "");
    if (merge && branch >= first_split) {
        add_branch(table, mining, merge->left, first_split, depth + 1, top);
        add_branch(table, mining, merge->right, first_split, depth + 1, top);
    }
}

static void print_hierarchy(const struct terminal *terminal, const struct mining *mining,
                            size_t top)
{
    size_t count = mining->merges.count, branches = mining->leaves.count + count;
    size_t shown = LESSER(count, GREATER(top / 2, 1));
    print_heading(terminal, "Hierarchy: each set of ranks, and the two that it splits into");
    struct text_table table = {.text_columns = 1};
    table_row(&table);
    TABLE_CELLS(&table, "ranks", "count", "its parts' distance");
    add_branch(&table, mining, branches - 1, branches - shown, 0, top);
    table_print(&table, terminal);
    print_cut(terminal, count - shown, "closer split");
}

/* ---- Regions that vary together ---- */

static void print_component(const struct terminal *terminal, const struct features *features,
                            const struct component *component, size_t number, size_t top)
{
    AUTO_FREE size_t *order = columns_by_magnitude(component->weights, features->columns.count);
    size_t count = features->columns.count, shown = 0;
    struct buffer text = {0};
    for (; shown < count; shown++) {
        double weight = component->weights[order[shown]];
        if (top != SIZE_MAX && shown && (shown == MOST_LOADINGS || fabs(weight) < 0.1))
            break;
        buffer_printf(&text, "%s%+.2f %s", shown ? ", " : "", weight,
                      features->columns.items[order[shown]].name);
    }
    if (shown < count)
        buffer_printf(&text, ", and %zu smaller", count - shown);
    print_paragraph(terminal, 2, "%zu. %s: %s", number, share_text(component->share, 1).text,
                    text.bytes);
    free(text.bytes);
}

static void print_components(const struct terminal *terminal, const struct mining *mining,
                             size_t top)
{
    print_heading(terminal,
                  "Principal components: share of the variance between ranks, and weights");
    const struct component *components = mining->covariance.components.items;
    size_t count = mining->covariance.components.count, shown = 0;
    double rest = 1;
    for (; shown < LESSER(count, top) && (rest > 0.01 || top == SIZE_MAX); shown++) {
        print_component(terminal, &mining->features, &components[shown], shown + 1, top);
        rest -= components[shown].share;
    }
    if (rest >= 0.0005)
        print_paragraph(terminal, 2, "the other components have %s", share_text(rest, 1).text);
}

static void print_correlations(const struct terminal *terminal, const struct mining *mining,
                               size_t top)
{
    size_t count = mining->covariance.correlations.count;
    if (!count) {
        print_heading(terminal, "Correlations between regions: none is strong and beyond chance");
        return;
    }
    print_heading(terminal, "Correlations between regions, over the ranks");
    struct text_table table = {.text_columns = 2};
    table_row(&table);
    TABLE_CELLS(&table, "region", "with", "r");
    for (size_t i = 0; i < LESSER(count, top); i++) {
        const struct correlation *pair = &mining->covariance.correlations.items[i];
        AUTO_FREE char *r = text_format("%+.2f", pair->r);
        table_row(&table);
        TABLE_CELLS(&table, mining->features.columns.items[pair->a].name,
                    mining->features.columns.items[pair->b].name, r);
    }
    table_print(&table, terminal);
    print_cut(terminal, EXCESS(count, top), "weaker pair");
}

void print_clusters(const struct terminal *terminal, const struct overview *overview, size_t top)
{
    if (overview->ranks.rows.count < FEWEST_RANKS_TO_MINE) {
        print_heading(terminal, "Clusters: there is only one rank, and none to compare it with");
        return;
    }
    struct mining mining =
        mining_of(&overview->ranks, &overview->summary, run_record(overview->run));
    print_cluster_list(terminal, &mining, top);
    if (mining.covariance.components.count) {
        print_influences(terminal, &mining, top);
        print_hierarchy(terminal, &mining, top);
        print_components(terminal, &mining, top);
        print_correlations(terminal, &mining, top);
    }
    mining_free(&mining);
}
