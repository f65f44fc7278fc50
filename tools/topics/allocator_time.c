#include "topics/allocator_time.h"

#include "analysis/outside_window.h"

#include <math.h>

double keep_judged_allocator_time(const struct topic_rank *rank, double *seconds)
{
    const struct profile *profile = rank->whole;
    AUTO_FREE struct outside_window *outside = outside_window_of(profile, rank->selection->focus);
    AUTO_FREE double *by_thread = allocate(profile->threads.count, sizeof *by_thread);
    double most = 0;
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        const double at_most = profile_seconds(&profile->process, node->ticks);
        seconds[i] = is_selected_node(rank, i) &&
                             profile->regions.items[node->region].kind != REGION_KIND_MPI
                         ? fmax(fmin(seconds[i], at_most) - outside[i].exclusive, 0)
                         : 0;
        most = fmax(most, by_thread[node->thread] += seconds[i]);
    }
    return most;
}
