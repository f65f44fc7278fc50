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

static bool refers_to_nothing(const char *what, struct error *error)
{
    return fail(error, "%s refers to something that is not there", what);
}

static bool check_traffic(const struct profile *profile, struct error *error)
{
    FOR_EACH (size, profile->sizes)
        if (size->region >= profile->regions.count || size->size_class >= SIZE_CLASSES)
            return refers_to_nothing("a message size", error);
    FOR_EACH (peer, profile->peers)
        if (peer->peer < PEER_OTHER || peer->peer >= RANK_LIMIT)
            return fail(error, "a peer is out of range");
    return true;
}

static bool check_counts_and_events(const struct profile *profile, struct error *error)
{
    FOR_EACH (count, profile->counts)
        if (count->node >= profile->nodes.count || count->counter >= profile->counters.count)
            return refers_to_nothing("a count", error);
    FOR_EACH (usage, profile->usage)
        if (usage->thread >= profile->threads.count)
            return refers_to_nothing("a thread's usage", error);
    FOR_EACH (event, profile->events)
        if (event->thread >= profile->threads.count || event->node < -1 ||
            event->node >= (int64_t)profile->nodes.count ||
            (event->node >= 0 && profile->nodes.items[event->node].thread != event->thread))
            return refers_to_nothing("an event", error);
    return true;
}

static bool check_snapshots(const struct profile *profile, struct error *error)
{
    const size_t snapshots = profile->snapshots.count, nodes = profile->nodes.count;
    FOR_EACH (row, profile->snapshot_nodes)
        if (row->snapshot >= snapshots || row->node >= nodes)
            return refers_to_nothing("a snapshot", error);
    FOR_EACH (row, profile->snapshot_counts)
        if (row->snapshot >= snapshots || row->node >= nodes ||
            row->counter >= profile->counters.count)
            return refers_to_nothing("a snapshot", error);
    FOR_EACH (row, profile->snapshot_events)
        if (row->snapshot >= snapshots || row->event >= profile->events.count)
            return refers_to_nothing("a snapshot", error);
    FOR_EACH (row, profile->interval_regions)
        if (row->interval >= profile->intervals.count || row->region >= profile->regions.count)
            return refers_to_nothing("the timeline", error);
    return true;
}

bool profile_check(struct profile *profile, struct error *error)
{
    if (!check_process(&profile->process, error) || !check_nodes(profile, error) ||
        !check_counts_and_events(profile, error) || !check_traffic(profile, error) ||
        !check_snapshots(profile, error))
        return false;
#define X(part)                        \
    if (!part##_check(profile, error)) \
        return false;
    PROFILE_PARTS(X)
#undef X
    FOR_EACH (region, profile->regions)
        if (region->address && region->module >= profile->modules.count)
            return refers_to_nothing("a region", error);
    FOR_EACH (node, profile->nodes)
        node->untimed = LESSER(node->untimed, node->calls);
    profile_set_lone_extremes(profile, false);
    terms_remove_if(&profile->terms, is_unusable, NULL);
    terms_remove_if(&profile->job_terms, is_unusable, NULL);
    terms_remove_if(&profile->node_terms, is_unusable, NULL);
    return true;
}
