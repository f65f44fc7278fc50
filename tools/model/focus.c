#include "model/focus.h"

#include "model/paths.h"
#include "parts/usage.h"

enum {
    OUTSIDE = -1
};

/* Returns the new place of each node. */
static int64_t *cut_trees(struct profile *view, const char *name)
{
    struct profile_node *nodes = view->nodes.items;
    int64_t *places = allocate(view->nodes.count, sizeof *places), root = 0;
    size_t kept = 0;
    for (size_t i = 0; i < view->nodes.count; i++) {
        struct profile_node node = nodes[i];
        const struct profile_region *region = &view->regions.items[node.region];
        places[i] = (int64_t)kept;
        node.outside = 0;
        if (node.parent < 0) {
            root = places[i];
            node.ticks = 0;
        } else if (places[node.parent] > root) {
            node.parent = places[node.parent];
        } else if (text_equal(merged_name(region), name) || text_equal(region->name, name)) {
            node.parent = root;
            nodes[root].ticks += node.ticks;
        } else {
            places[i] = OUTSIDE;
            continue;
        }
        nodes[kept++] = node;
    }
    view->nodes.count = kept;
    return places;
}

static void cut_counts(struct profile *view, const int64_t *places)
{
    const struct profile_node *nodes = view->nodes.items;
    const size_t width = view->counters.count;
    AUTO_FREE uint64_t *in_thread = allocate(view->threads.count * width, sizeof *in_thread);
    size_t kept = 0;
    FOR_EACH (count, view->counts) {
        if (places[count->node] == OUTSIDE)
            continue;
        count->node = (uint64_t)places[count->node];
        const struct profile_node *node = &nodes[count->node];
        if (node->parent >= 0 && nodes[node->parent].parent < 0)
            in_thread[node->thread * width + count->counter] += count->value;
        view->counts.items[kept++] = *count;
    }
    view->counts.count = kept;
    FOR_EACH (count, view->counts)
        if (nodes[count->node].parent < 0)
            count->value = in_thread[nodes[count->node].thread * width + count->counter];
}

/* Of an event without a context, it is not known where it happened. */
static void cut_events(struct profile *view, const int64_t *places)
{
    size_t kept = 0;
    FOR_EACH (event, view->events) {
        event->node = event->node < 0 ? OUTSIDE : places[event->node];
        if (event->node != OUTSIDE)
            view->events.items[kept++] = *event;
    }
    view->events.count = kept;
}

/* The wait for a CPU is taken to be spread evenly over the run. */
static void set_window(struct profile *view, struct rank_time before)
{
    struct profile_process *process = &view->process;
    AUTO_FREE struct thread_time *times = thread_times(view);
    /* It is not known where a pause fell, unless the region covers more than the rest of the run.
     */
    process->paused = EXCESS(times->whole, EXCESS(process->ticks, process->paused));
    process->paused_outside = 0;
    process->mpi_from = times->starting_and_ending;
    process->mpi_to = times->whole;
    double part =
        before.window > 0 ? fmin(profile_seconds(process, times->whole) / before.window, 1) : 0;
    process->mpi_delay_us = (uint64_t)((double)process->mpi_delay_us * part);
    FOR_EACH (usage, view->usage)
        usage->delay_us = (uint64_t)((double)usage->delay_us * part);
}

void focus_on(struct profile *view, const char *name)
{
    if (!view->threads.count)
        return;
    struct rank_time before = rank_time_of(view);
    AUTO_FREE int64_t *places = cut_trees(view, name);
    cut_counts(view, places);
    cut_events(view, places);
    set_window(view, before);
    if (view->nodes.count < 2 || view->nodes.items[1].parent < 0)
        view->threads.count = view->nodes.count = view->counts.count = view->events.count =
            view->usage.count = 0;
}
