#include "measure/iterations.h"

#include "measure/nodes.h"

/* Iterations are put in brackets by their distance from the first: one each up to 2^7, and from
 * there 2^4 for each doubling. A million have 336. */
enum {
    EXACT_BITS = 7,
    FINE_BITS = 4,
    BELOW_ORIGIN = 1 << 11,
    ALL_THE_REST = 1 << 12,
    /* Brackets inside brackets would multiply. */
    MOST_NESTED = 2048,
};

static uint32_t bracket_of(int64_t iteration, int64_t origin)
{
    uint32_t first = iteration < origin ? BELOW_ORIGIN : 1;
    uint64_t distance = (uint64_t)GREATER(iteration, origin) - (uint64_t)LESSER(iteration, origin);
    if (distance < 1 << EXACT_BITS)
        return first + (uint32_t)distance;
    uint32_t doublings = 63U - (uint32_t)__builtin_clzll(distance);
    uint32_t fine = (uint32_t)(distance >> (doublings - FINE_BITS)) % (1 << FINE_BITS);
    return first + (1 << EXACT_BITS) + ((doublings - EXACT_BITS) << FINE_BITS) + fine;
}

static int64_t origin_of(struct region *region, int64_t iteration)
{
    if (!LOAD_ACQUIRE(region->has_origin)) {
        STORE(region->origin, iteration);
        STORE_RELEASE(region->has_origin, true);
    }
    return LOAD(region->origin);
}

static void add_range(struct thread_state *thread, struct node *node, int64_t iteration)
{
    struct setup setup;
    setup_begin(&setup, thread);
    struct image_iterations *range =
        record_create(&thread->cursor, IMAGE_ITERATIONS, sizeof *range, FROM_RESERVE);
    if (range) {
        range->node = node->stored.number;
        range->first = range->last = iteration;
        record_publish(&thread->cursor, range);
    }
    node->iterations = range;
    thread->nested_iteration_count += node->parent->is_in_iteration;
    setup_end(&setup);
}

struct node *iteration_node(struct thread_state *thread, struct region *region, int64_t iteration)
{
    struct node_request request = {.region = region->number,
                                   .bracket = bracket_of(iteration, origin_of(region, iteration))};
    if (thread->core.current->is_in_iteration && thread->nested_iteration_count >= MOST_NESTED)
        request.bracket = ALL_THE_REST;
    struct node *node = node_for(thread, request);
    if (!node || node_is_other(node))
        return node;
    struct image_iterations *range = node->iterations;
    if (range) {
        STORE(range->first, LESSER(range->first, iteration));
        STORE(range->last, GREATER(range->last, iteration));
    } else {
        add_range(thread, node, iteration);
    }
    return node;
}
