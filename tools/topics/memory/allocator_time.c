#include "topics/memory/allocator_time.h"

#include <math.h>

/* Of an estimate for a call path. Nothing is estimated during a pause. */
static double judged_part(const struct profile *view, const struct call_path *path, double seconds)
{
    const uint64_t paused = path->node.thread ? 0 : view->process.paused;
    const double outside =
        profile_seconds(&view->process, EXCESS(path->exclusive, path->in_window + paused));
    if (path->region->kind == REGION_KIND_MPI || seconds <= outside)
        return 0;
    return fmin(seconds - outside, profile_seconds(&view->process, path->in_window)) / seconds;
}

double keep_judged_allocator_time(const struct topic_rank *rank, double *seconds)
{
    const struct profile *view = rank->paths->profile;
    const struct call_paths *paths = &rank->paths->paths;
    AUTO_FREE double *by_path = allocate(paths->paths.count, sizeof *by_path);
    AUTO_FREE double *by_thread = allocate(view->threads.count, sizeof *by_thread);
    for (size_t i = 0; i < rank->whole->nodes.count; i++) {
        if (is_selected_node(rank, i))
            by_path[paths->path_of[rank->view_nodes[i]]] += seconds[i];
        else
            seconds[i] = 0;
    }
    double most = 0;
    for (size_t i = 0; i < rank->whole->nodes.count; i++) {
        if (seconds[i] == 0)
            continue;
        const size_t number = paths->path_of[rank->view_nodes[i]];
        const struct call_path *path = &paths->paths.items[number];
        seconds[i] *= judged_part(view, path, by_path[number]);
        most = fmax(most, by_thread[path->node.thread] += seconds[i]);
    }
    return most;
}
