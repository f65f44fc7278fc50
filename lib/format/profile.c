#include "format/profile.h"

#include <string.h>

const char *const standing_names[] = {"extra", "started", "claimed", "mpi", NULL};
const char *const ending_names[] = {"none", "exit", "abort", "signal", NULL};
const char *const mpi_state_names[] = {"unused", "starting", "running", "finalized", NULL};
const char *const clock_names[] = {"monotonic", "tsc", "cntvct", NULL};
const char *const region_kind_names[] = {"thread", "user", "mpi", NULL};

static const struct column process_columns[] = {
    COLUMN(profile_process, rank, SIGNED),
    COLUMN(profile_process, ranks, SIGNED),
    WORD_COLUMN(profile_process, standing, standing_names),
    COLUMN(profile_process, host, TEXT),
    COLUMN(profile_process, pid, SIGNED),
    COLUMN(profile_process, birth, UNSIGNED),
    COLUMN(profile_process, start_ns, SIGNED),
    WORD_COLUMN(profile_process, clock, clock_names),
    COLUMN(profile_process, ticks, UNSIGNED),
    COLUMN(profile_process, ns, UNSIGNED),
    COLUMN(profile_process, silence_ns, UNSIGNED),
    COLUMN(profile_process, lags, UNSIGNED),
    WORD_COLUMN(profile_process, ending, ending_names),
    COLUMN(profile_process, code, SIGNED),
    WORD_COLUMN(profile_process, mpi, mpi_state_names),
    COLUMN(profile_process, mpi_from, UNSIGNED),
    COLUMN(profile_process, mpi_to, UNSIGNED),
    COLUMN(profile_process, paused, UNSIGNED),
    COLUMN(profile_process, job_terms, TEXT),
    COLUMN(profile_process, node_terms, TEXT),
};

static const struct column thread_columns[] = {
    COLUMN(profile_thread, start, UNSIGNED),
    COLUMN(profile_thread, setup, UNSIGNED),
    COLUMN(profile_thread, peer, SIGNED),
};

static const struct column region_columns[] = {
    COLUMN(profile_region, name, TEXT),
    COLUMN(profile_region, group, TEXT),
    WORD_COLUMN(profile_region, kind, region_kind_names),
};

static const struct column module_columns[] = {
    COLUMN(profile_module, path, TEXT),
    COLUMN(profile_module, identity, TEXT),
};

static const struct column node_columns[] = {
    COLUMN(profile_node, thread, UNSIGNED),   COLUMN(profile_node, parent, SIGNED),
    COLUMN(profile_node, module, SIGNED),     COLUMN(profile_node, region, UNSIGNED),
    COLUMN(profile_node, address, UNSIGNED),  COLUMN(profile_node, calls, UNSIGNED),
    COLUMN(profile_node, ticks, UNSIGNED),    COLUMN(profile_node, min, UNSIGNED),
    COLUMN(profile_node, max, UNSIGNED),      COLUMN(profile_node, sent, UNSIGNED),
    COLUMN(profile_node, received, UNSIGNED), COLUMN(profile_node, open, UNSIGNED),
    COLUMN(profile_node, unended, UNSIGNED),
};

static const struct column counter_columns[] = {
    COLUMN(profile_counter, name, TEXT),
    COLUMN(profile_counter, estimated, UNSIGNED),
};

static const struct column count_columns[] = {
    COLUMN(profile_count, node, UNSIGNED),
    COLUMN(profile_count, counter, UNSIGNED),
    COLUMN(profile_count, value, UNSIGNED),
};

static const struct column peer_columns[] = {
    COLUMN(profile_peer, peer, SIGNED),       COLUMN(profile_peer, sends, UNSIGNED),
    COLUMN(profile_peer, sent, UNSIGNED),     COLUMN(profile_peer, receives, UNSIGNED),
    COLUMN(profile_peer, received, UNSIGNED),
};

static const struct column size_columns[] = {
    COLUMN(profile_size, region, UNSIGNED),   COLUMN(profile_size, size_class, UNSIGNED),
    COLUMN(profile_size, messages, UNSIGNED), COLUMN(profile_size, bytes, UNSIGNED),
    COLUMN(profile_size, ticks, UNSIGNED),
};

static const struct column warning_columns[] = {
    COLUMN(profile_warning, text, TEXT),
};

static const struct column term_columns[] = {
    COLUMN(term, key, TEXT),
    COLUMN(term, value, TEXT),
    WORD_COLUMN(term, type, term_type_names),
    WORD_COLUMN(term, origin, origin_names),
};

static const struct table profile_tables[] = {
    ONE_ROW_TABLE(profile, process, profile_process, process_columns),
    TABLE(profile, threads, profile_thread, thread_columns),
    TABLE(profile, regions, profile_region, region_columns),
    TABLE(profile, modules, profile_module, module_columns),
    TABLE(profile, counters, profile_counter, counter_columns),
    TABLE(profile, warnings, profile_warning, warning_columns),
    TABLE(profile, terms, term, term_columns),
    TABLE(profile, nodes, profile_node, node_columns),
    TABLE(profile, counts, profile_count, count_columns),
    TABLE(profile, peers, profile_peer, peer_columns),
    TABLE(profile, sizes, profile_size, size_columns),
};

static const struct table term_file_tables[] = {
    TABLE(term_file, terms, term, term_columns),
};

const struct layout profile_layout = {"perigee-profile", PROFILE_VERSION, profile_tables,
                                      COUNT_OF(profile_tables)};
const struct layout term_file_layout = {"perigee-terms", 1, term_file_tables,
                                        COUNT_OF(term_file_tables)};

/* A later release may know terms that this one does not. */
static bool is_unusable(const struct term *term, const void *context)
{
    (void)context;
    return !term_check((struct term *)term);
}

static bool is_set_name(const char *name)
{
    return !name || (strlen(name) <= 16 && !name[strspn(name, "0123456789abcdef")]);
}

static bool check_process(const struct profile_process *process, struct error *error)
{
    const uint64_t a_century_ns = UINT64_C(3155760000) * 1000000000;
    if (!process->host || !*process->host)
        return fail(error, "the process is not described");
    if (process->ranks < 0 || process->ranks > RANK_LIMIT || process->rank < 0 ||
        process->rank >= (process->ranks ? process->ranks : RANK_LIMIT))
        return fail(error, "the rank is out of range");
    if (process->start_ns < 0 || (uint64_t)process->start_ns > 2 * a_century_ns ||
        process->ns > a_century_ns / 4 || process->silence_ns > a_century_ns / 4 ||
        process->ticks > INT64_MAX)
        return fail(error, "a time is out of range");
    if (!is_set_name(process->job_terms) || !is_set_name(process->node_terms))
        return fail(error, "the name of a term set is malformed");
    return true;
}

static bool check_nodes(const struct profile *profile, struct error *error)
{
    AUTO_FREE uint64_t *in_children = allocate(profile->nodes.count, sizeof *in_children);
    size_t roots = 0;
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        bool is_root = node->parent == -1;
        roots += is_root;
        if (!roots || node->thread != roots - 1 || node->region >= profile->regions.count ||
            node->module < -1 || node->module >= (int64_t)profile->modules.count ||
            is_root != (profile->regions.items[node->region].kind == REGION_KIND_THREAD))
            return fail(error, "node %zu refers to something that is not there", i);
        if (is_root)
            continue;
        if ((uint64_t)node->parent >= i ||
            profile->nodes.items[node->parent].thread != node->thread)
            return fail(error, "node %zu does not follow its parent", i);
        if (node->ticks > profile->nodes.items[node->parent].ticks - in_children[node->parent])
            return fail(error, "node %zu took longer than its parent", i);
        in_children[node->parent] += node->ticks;
    }
    return (roots && roots == profile->threads.count) || fail(error, "a thread has no call tree");
}

/* Most MPI call sites are used once, and would hold the same number three times. */
static void set_lone_extremes(struct profile *profile, bool is_for_file)
{
    FOR_EACH (node, profile->nodes)
        if (node->calls == 1)
            node->min = node->max = is_for_file ? 0 : node->ticks;
}

struct buffer profile_pack(struct profile *profile)
{
    set_lone_extremes(profile, true);
    struct buffer packed = tables_pack(&profile_layout, profile);
    set_lone_extremes(profile, false);
    return packed;
}

bool profile_check(struct profile *profile, struct error *error)
{
    if (!check_process(&profile->process, error) || !check_nodes(profile, error))
        return false;
    FOR_EACH (count, profile->counts)
        if (count->node >= profile->nodes.count || count->counter >= profile->counters.count)
            return fail(error, "a count refers to something that is not there");
    FOR_EACH (size, profile->sizes)
        if (size->region >= profile->regions.count || size->size_class >= SIZE_CLASSES)
            return fail(error, "a message size refers to something that is not there");
    FOR_EACH (peer, profile->peers)
        if (peer->peer < PEER_OTHER || peer->peer >= RANK_LIMIT)
            return fail(error, "a peer is out of range");
    set_lone_extremes(profile, false);
    terms_remove_if(&profile->terms, is_unusable, NULL);
    terms_remove_if(&profile->job_terms, is_unusable, NULL);
    terms_remove_if(&profile->node_terms, is_unusable, NULL);
    return true;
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

double profile_seconds(const struct profile_process *process, uint64_t ticks)
{
    return process->ticks ? (double)ticks * ((double)process->ns / (double)process->ticks) / 1e9
                          : 0;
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
