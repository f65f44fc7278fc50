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

static void describe_cluster(const struct mining *mining, const struct cluster *cluster,
                             struct document *document)
{
    AUTO_FREE char *ranks = shortened(rank_set_text(&cluster->ranks), document->top);
    AUTO_FREE char *nodes = shortened(host_list_text(&cluster->nodes), document->top);
    AUTO_FREE char *description = cluster_sentence(mining, cluster);
    AUTO_FREE char *cause = cause_sentence(cluster);
    doc_note(document, "%td. %s (%s) on %s%s (%s)", cluster - mining->clusters.items + 1,
             plural_text((int64_t)cluster->size, "rank").text, ranks,
             cluster->has_whole_nodes ? "" : "part of ",
             plural_text((int64_t)cluster->nodes.count, "node").text, nodes);
    doc_item(document, "     ", "%s", description);
    if (cause)
        doc_item(document, "     ", "%s", cause);
}

static void describe_cluster_list(const struct mining *mining, struct document *document)
{
    size_t ranks = mining->features.points.rows,
           shown = LESSER(mining->clusters.count, document->top);
    doc_heading(document, "Clusters: %zu among %zu ranks, by exclusive time in each region",
                mining->clusters.count, ranks);
    size_t omitted = ranks;
    for (size_t i = 0; i < shown; i++) {
        describe_cluster(mining, &mining->clusters.items[i], document);
        omitted -= mining->clusters.items[i].size;
    }
    if (omitted)
        doc_note(document, "not shown: %s with %s; --top all shows them",
                 plural_text((int64_t)(mining->clusters.count - shown), "cluster").text,
                 plural_text((int64_t)omitted, "rank").text);
}

static void describe_influences(const struct mining *mining, struct document *document)
{
    size_t count = mining->influences.count;
    doc_heading(document, "Metadata%s",
                count ? " that goes with the times" : ": no term goes with the times");
    for (size_t i = 0; i < LESSER(count, document->top); i++) {
        AUTO_FREE char *sentence = influence_sentence(mining, &mining->influences.items[i]);
        doc_note(document, "%s", sentence);
    }
    doc_omission(document, EXCESS(count, document->top), "term");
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
static void add_branch(struct doc_table *table, const struct mining *mining, size_t branch,
                       size_t first_split, size_t depth)
{
    rank_list_t list = {0};
    gather_ranks(mining, branch, &list);
    const size_t size = list.count;
    rank_set_t set = rank_set_from_list(&list);
    AUTO_FREE char *ranks = shortened(rank_set_text(&set), table->document->top);
    ARRAY_FREE(set);
    struct doc_row *row = doc_row_at(table, depth);
    show_text(row, "ranks", "%s", ranks);
    show_number(row, "count", UNIT_COUNT, (double)size);
    if (branch < mining->leaves.count)
        return;
    const struct merge *merge = &mining->merges.items[branch - mining->leaves.count];
    show_number(row, "its parts' distance", UNIT_SECONDS, merge->distance);
    if (branch >= first_split) {
        add_branch(table, mining, merge->left, first_split, depth + 1);
        add_branch(table, mining, merge->right, first_split, depth + 1);
    }
}

static void describe_hierarchy(const struct mining *mining, struct document *document)
{
    size_t count = mining->merges.count, branches = mining->leaves.count + count;
    size_t shown = LESSER(count, GREATER(document->top / 2, 1));
    struct doc_table *table =
        doc_table(document, "set", "Hierarchy: each set of ranks, and the two that it splits into");
    table->top = SIZE_MAX;
    add_branch(table, mining, branches - 1, branches - shown, 0);
    doc_omission(document, count - shown, "closer split");
}

/* ---- Regions that vary together ---- */

static void describe_component(const struct features *features, const struct component *component,
                               size_t number, struct document *document)
{
    AUTO_FREE size_t *order = columns_by_magnitude(component->weights, features->columns.count);
    size_t count = features->columns.count, shown = 0;
    struct buffer text = {0};
    for (; shown < count; shown++) {
        double weight = component->weights[order[shown]];
        if (document->top != SIZE_MAX && shown && (shown == MOST_LOADINGS || fabs(weight) < 0.1))
            break;
        buffer_printf(&text, "%s%+.2f %s", shown ? ", " : "", weight,
                      features->columns.items[order[shown]].name);
    }
    if (shown < count)
        buffer_printf(&text, ", and %zu smaller", count - shown);
    doc_note(document, "%zu. %s: %s", number, share_text(component->share, 1).text, text.bytes);
    free(text.bytes);
}

static void describe_components(const struct mining *mining, struct document *document)
{
    doc_heading(document, "Principal components: share of the variance between ranks, and weights");
    const struct component *components = mining->covariance.components.items;
    size_t count = mining->covariance.components.count, shown = 0;
    double rest = 1;
    for (; shown < LESSER(count, document->top) && (rest > 0.01 || document->top == SIZE_MAX);
         shown++) {
        describe_component(&mining->features, &components[shown], shown + 1, document);
        rest -= components[shown].share;
    }
    if (rest >= 0.0005)
        doc_note(document, "the other components have %s", share_text(rest, 1).text);
}

static void describe_correlations(const struct mining *mining, struct document *document)
{
    struct doc_table *table =
        doc_table(document, "weaker pair", "Correlations between regions%s",
                  mining->covariance.correlations.count ? ", over the ranks"
                                                        : ": none is strong and beyond chance");
    FOR_EACH (pair, mining->covariance.correlations) {
        struct doc_row *row = doc_row(table);
        show_text(row, "region", "%s", mining->features.columns.items[pair->a].name);
        show_text(row, "with", "%s", mining->features.columns.items[pair->b].name);
        show_number(row, "r", UNIT_RATIO, pair->r);
    }
}

void describe_mining(const struct mining *mining, struct document *document)
{
    describe_cluster_list(mining, document);
    if (!mining->covariance.components.count)
        return;
    describe_influences(mining, document);
    describe_hierarchy(mining, document);
    describe_components(mining, document);
    describe_correlations(mining, document);
}
