#include "analysis/outside_window.h"

#include "analysis/mpi_roles.h"

#include <math.h>

static uint64_t ticks_outside(const struct profile *profile, const struct profile_node *root)
{
    const struct profile_process *process = &profile->process;
    const uint64_t start = root->thread ? profile->threads.items[root->thread].start : 0;
    return EXCESS(process->mpi_from, start) +
           (process->mpi_to ? EXCESS(start + root->ticks, process->mpi_to) : 0);
}

struct outside_window *outside_window_of(const struct profile *profile, bool is_focused)
{
    struct outside_window *outside = allocate(profile->nodes.count, sizeof *outside);
    if (is_focused || profile->process.mpi < MPI_STATE_RUNNING)
        return outside;
    uint64_t of_thread = 0;
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        if (node->parent < 0)
            of_thread = ticks_outside(profile, node);
        uint64_t ticks = node->parent < 0 || node->thread ? of_thread : node->outside;
        const struct profile_region *region = &profile->regions.items[node->region];
        if (node->calls == 1 && region->kind == REGION_KIND_MPI &&
            role_of(region->name) == ROLE_LIFECYCLE)
            ticks = node->ticks;
        const double seconds = profile_seconds(&profile->process, LESSER(ticks, node->ticks));
        outside[i] = (struct outside_window){seconds, seconds};
        if (node->parent >= 0 && node->thread == 0)
            outside[node->parent].exclusive = fmax(outside[node->parent].exclusive - seconds, 0);
    }
    return outside;
}
