#include "analysis/overhead.h"

#include "model/compensation.h"

void overhead_add(struct overhead *overhead, struct summary *summary, const struct profile *profile)
{
    const struct profile_process *process = &profile->process;
    if (!knows_its_cost(process))
        return;
    double tick = profile_seconds(process, 1), total = 0, on_first_thread = 0;
    double per_call = ((double)process->cost_inside + (double)process->cost_outside) / 1000 * tick;
    AUTO_FREE size_t *known = allocate(profile->regions.count, sizeof *known); /* plus one */
    FOR_EACH (node, profile->nodes) {
        if (node->parent < 0) {
            overhead->thread_time += profile_seconds(process, node->ticks);
            continue;
        }
        struct node_cost cost = cost_of(process, node);
        /* Under a focus, what the outermost calls cost their callers is outside it. */
        const struct profile_node *parent = &profile->nodes.items[node->parent];
        double own =
            (cost.own + (parent->parent < 0 && parent->ticks == node->ticks ? 0 : cost.callers)) *
            tick;
        total += own;
        on_first_thread += node->thread ? 0 : own;
        overhead->calls += (double)node->calls;
        if (!known[node->region])
            known[node->region] =
                summary_region(summary, &profile->regions.items[node->region]) + 1;
        struct flat_region *region = &summary->flat.items[known[node->region] - 1];
        region->measured_time += profile_seconds(process, node->ticks);
        region->measuring_cost += (double)(node->calls - node->untimed) * per_call;
    }
    spread_add(&overhead->total, total, process->rank);
    spread_add(&overhead->on_first_thread, on_first_thread, process->rank);
    spread_add(&overhead->per_call, per_call, process->rank);
}
