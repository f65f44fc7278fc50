#include "format/profile.h"

#include <string.h>

void profile_set_lone_extremes(struct profile *profile, bool is_for_file)
{
    FOR_EACH (node, profile->nodes)
        if (node->calls == 1)
            node->min = node->max = is_for_file ? 0 : node->ticks;
}

void profile_cover_children(struct profile *profile, size_t first)
{
    struct profile_node *nodes = profile->nodes.items;
    AUTO_FREE uint64_t *in_children = allocate(profile->nodes.count - first, sizeof *in_children);
    for (size_t i = profile->nodes.count; i-- > first;) {
        nodes[i].ticks = GREATER(nodes[i].ticks, in_children[i - first]);
        if (nodes[i].parent >= 0 &&
            __builtin_add_overflow(in_children[(size_t)nodes[i].parent - first], nodes[i].ticks,
                                   &in_children[(size_t)nodes[i].parent - first]))
            in_children[(size_t)nodes[i].parent - first] = UINT64_MAX;
    }
}

static int compare_counts(const void *left, const void *right)
{
    const struct profile_count *a = left, *b = right;
    return a->node != b->node ? ORDER_OF(a->node, b->node) : ORDER_OF(a->counter, b->counter);
}

uint64_t profile_stated_count(const struct profile *profile, const struct profile_node *node,
                              uint64_t counter)
{
    if (!profile->stated_counts.count)
        return 0;
    struct profile_count key = {.node = (uint64_t)(node - profile->nodes.items),
                                .counter = counter};
    const struct profile_count *count =
        bsearch(&key, profile->stated_counts.items, profile->stated_counts.count, sizeof key,
                compare_counts);
    return count ? count->value : 0;
}

struct buffer profile_pack(struct profile *profile)
{
    profile_set_lone_extremes(profile, true);
    struct buffer packed = tables_pack(&profile_layout, profile);
    profile_set_lone_extremes(profile, false);
    return packed;
}

bool profile_read(const char *path, struct profile *profile, struct error *error)
{
    *profile = (struct profile){0};
    return tables_read(&profile_layout, path, profile, error) &&
           (profile_check(profile, error) || fail(error, "%s: corrupt: %s", path, error->text));
}

void profile_free(struct profile *profile)
{
    tables_free(&profile_layout, profile);
    terms_free(&profile->job_terms);
    terms_free(&profile->node_terms);
}

static const struct column *address_column(const struct table *table)
{
    const struct column *column = table->columns;
    while (!text_equal(column->name, "address"))
        column++;
    return column;
}

void profile_visit_addresses(const struct profile *profile, address_visitor *visit, void *context)
{
    const struct table *table;
    for (size_t t = 0; (table = table_at(&profile_layout, t)); t++) {
        const struct any_array rows = table_rows(table, profile);
        for (size_t c = 0; c < table->column_count; c++) {
            if (table->columns[c].refers_to != offsetof(struct profile, modules))
                continue;
            const struct column *address = address_column(table);
            for (size_t r = 0; r < rows.count; r++) {
                const char *row = rows.items + r * table->row_size;
                const int64_t module = *(const int64_t *)(row + table->columns[c].offset);
                if (module >= 0)
                    visit(profile, module, *(const uint64_t *)(row + address->offset), context);
            }
        }
    }
}

bool term_file_read(const char *path, terms_t *terms, struct error *error)
{
    struct term_file file = {0};
    bool is_read = tables_read(&term_file_layout, path, &file, error);
    FOR_EACH (term, file.terms)
        if (is_read && term_check(term))
            terms_add_copy(terms, term);
    tables_free(&term_file_layout, &file);
    return is_read;
}

struct profile_process process_copy(const struct profile_process *process)
{
    struct profile_process copy = *process;
    copy.host = text_copy(process->host);
    copy.job_terms = text_copy(process->job_terms ? process->job_terms : "");
    copy.node_terms = text_copy(process->node_terms ? process->node_terms : "");
    return copy;
}

void process_free(struct profile_process *process)
{
    free(process->host);
    free(process->job_terms);
    free(process->node_terms);
}

const struct profile_node *profile_open_node(const struct profile *profile, uint64_t thread)
{
    const struct profile_node *innermost = NULL;
    FOR_EACH (node, profile->nodes)
        if (node->thread == thread && node->open && node->parent >= 0)
            innermost = node;
    return innermost;
}

char *profile_path(const struct profile *profile, const struct profile_node *node)
{
    ARRAY(const char *) names = {0};
    for (; node->parent >= 0; node = &profile->nodes.items[node->parent])
        *ARRAY_ADD(names) = profile->regions.items[node->region].name;
    struct buffer path = {0};
    for (size_t i = names.count; i-- > 0;)
        buffer_printf(&path, "%s%s", names.items[i], i ? " => " : "");
    ARRAY_FREE(names);
    return buffer_take(&path);
}

static bool share_a_pid(const struct profile_process *a, const struct profile_process *b)
{
    return a->pid == b->pid && a->birth == b->birth && text_equal(a->host, b->host);
}

bool process_is_same(const struct profile_process *a, const struct profile_process *b)
{
    return share_a_pid(a, b) && a->start_ns == b->start_ns;
}

bool process_outranks(const struct profile_process *a, const struct profile_process *b)
{
    /* After exec, the last program has the rank, unless it made no call at all. */
    if (share_a_pid(a, b) && a->standing > STANDING_STARTED && b->standing > STANDING_STARTED)
        return a->start_ns > b->start_ns;
    /* A driver that launched a job is not that job's rank 0. */
    if (a->ranks != b->ranks && a->standing > STANDING_STARTED && b->standing > STANDING_STARTED &&
        (a->ranks == 1 || b->ranks == 1))
        return b->ranks == 1;
    if (a->standing != b->standing)
        return a->standing > b->standing;
    return share_a_pid(a, b) ? a->start_ns > b->start_ns : a->start_ns < b->start_ns;
}
