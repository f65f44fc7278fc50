#include "measure/values.h"

#include "measure/throttle.h"

/* Time first, then the counters. */
struct amounts {
    uint64_t of[1 + IMAGE_MOST_COUNTERS];
};

static void add_node(struct amounts *sum, const struct setup *setup, const struct node *node)
{
    const struct thread_state *thread = setup->thread;
    sum->of[0] += open_sum_at(node->stored.ticks, setup->start - thread->core.setup);
    for (uint32_t c = 0; node->counts && c < node->counts->counter_count; c++) {
        uint64_t total = node->counts->counters[c].total;
        if (node->stored.ticks < 0)
            total = EXCESS(total + thread->counters.values[c], node->counts->counters[c].at_entry);
        sum->of[1 + c] += total;
    }
}

static bool is_outermost(const struct node *node)
{
    for (const struct node *above = node->parent; above; above = above->parent)
        if (above->stored.region == node->stored.region)
            return false;
    return true;
}

struct region_values region_values(const struct setup *setup, uint32_t region)
{
    struct region_values values = {.counted = setup->thread->core.stored->counted};
    struct amounts outermost = {0}, own = {0}, children = {0};
    const struct node_table *table = setup->thread->core.table;
    for (size_t i = 0; i <= table->mask; i++) {
        for (const struct node *node = table->buckets[i]; node; node = node->next) {
            if (node->parent->stored.region == region)
                values.child_calls += node->stored.calls;
            if (timed_ancestor(node)->stored.region == region)
                add_node(&children, setup, node);
            if (node->parent->is_untimed && node->parent->stored.region == region &&
                is_outermost(node->parent))
                add_node(&outermost, setup, node);
            if (node->stored.region != region)
                continue;
            values.calls += node->stored.calls;
            add_node(&own, setup, node);
            if (is_outermost(node))
                add_node(&outermost, setup, node);
        }
    }
    double seconds_per_tick = clock_ns_per_tick(&image_header->start) / 1e9;
    values.inclusive_s = (double)outermost.of[0] * seconds_per_tick;
    values.exclusive_s = (double)EXCESS(own.of[0], children.of[0]) * seconds_per_tick;
    for (size_t c = 0; c < IMAGE_MOST_COUNTERS; c++) {
        values.inclusive[c] = outermost.of[1 + c];
        values.exclusive[c] = EXCESS(own.of[1 + c], children.of[1 + c]);
    }
    return values;
}
