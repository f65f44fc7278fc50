/* What a profile from a file must satisfy, so that no reader need test it. */
#include "format/profile.h"

#include <string.h>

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
        if (!roots || node->thread != roots - 1 ||
            is_root != (profile->regions.items[node->region].kind == REGION_KIND_THREAD))
            return fail(error, "node %zu is not in its thread's call tree", i);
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

static bool check_traffic(const struct profile *profile, struct error *error)
{
    FOR_EACH (size, profile->sizes)
        if (size->size_class >= SIZE_CLASSES)
            return fail(error, "a message size is out of range");
    FOR_EACH (peer, profile->peers)
        if (peer->peer < PEER_OTHER || peer->peer >= RANK_LIMIT)
            return fail(error, "a peer is out of range");
    return true;
}

/* These two depend on another column of their row. */
static bool check_regions_and_events(const struct profile *profile, struct error *error)
{
    FOR_EACH (region, profile->regions)
        if (region->address && region->module >= profile->modules.count)
            return fail(error, "the module of a region's address is not there");
    FOR_EACH (event, profile->events)
        if (event->node >= 0 && profile->nodes.items[event->node].thread != event->thread)
            return fail(error, "an event has its context in another thread");
    return true;
}

bool profile_check(struct profile *profile, struct error *error)
{
    if (!check_process(&profile->process, error) ||
        !tables_check_references(&profile_layout, profile, error) || !check_nodes(profile, error) ||
        !check_traffic(profile, error) || !check_regions_and_events(profile, error))
        return false;
    for (const struct profile_part *const *part = profile_parts; *part; part++)
        if ((*part)->check && !(*part)->check(profile, error))
            return false;
    FOR_EACH (node, profile->nodes)
        node->untimed = LESSER(node->untimed, node->calls);
    profile_set_lone_extremes(profile, false);
    terms_remove_if(&profile->terms, is_unusable, NULL);
    terms_remove_if(&profile->job_terms, is_unusable, NULL);
    terms_remove_if(&profile->node_terms, is_unusable, NULL);
    return true;
}
