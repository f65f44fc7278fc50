#include "measure/throttle.h"

#include "measure/regions.h"
#include "support/settings.h"

/* A region's sums are over all its nodes on all threads, so each adds to them only now and then. */
#define CALLS_BETWEEN_REVIEWS 1024
#define FIRST_REVIEW 8

/* What a node has added so far. */
struct review {
    uint64_t calls, ticks;
};

static struct {
    bool is_on;
    uint64_t calls, ns;
} limits;

void throttle_read_settings(void)
{
    limits.is_on = setting_is_on(SETTING_THROTTLE);
    limits.calls = setting_size(SETTING_THROTTLE_CALLS);
    limits.ns = setting_size(SETTING_THROTTLE_NS);
}

bool throttle_is_on(void)
{
    return limits.is_on;
}

/* Returns the calls that the region lacks to be judged. */
static uint64_t add_to_region(struct region *region, struct node *node)
{
    struct review now = {node->stored.calls, (uint64_t)node->stored.ticks};
    if (now.calls && !node->review)
        node->review = perigee_core_allocate(sizeof *node->review);
    struct review before = node->review ? *node->review : now;
    if (node->review)
        *node->review = now;
    uint64_t calls = __atomic_add_fetch(&region->calls, now.calls - before.calls, __ATOMIC_RELAXED);
    uint64_t ticks = __atomic_add_fetch(&region->ticks, now.ticks - before.ticks, __ATOMIC_RELAXED);
    enum region_kind kind = LOAD(region->kind);
    if (calls >= limits.calls && (kind == REGION_KIND_USER || kind == REGION_KIND_FUNCTION) &&
        (double)ticks * clock_ns_per_tick(&image_header->start) < (double)limits.ns * (double)calls)
        STORE(region->is_throttled, true);
    return EXCESS(limits.calls, calls);
}

static bool stop_timing(struct thread_state *thread, struct node *node)
{
    struct image_throttle *record =
        record_create(&thread->cursor, IMAGE_THROTTLE, sizeof *record, FROM_RESERVE);
    if (!record)
        return false;
    record->node = node->stored.number;
    record->timed_calls = node->stored.calls;
    record_publish(&thread->cursor, record);
    return true;
}

void throttle_review(struct thread_state *thread, struct node *node)
{
    struct setup setup;
    setup_begin(&setup, thread);
    struct region *region = region_numbered(node->stored.region);
    uint64_t lacking = add_to_region(region, node);
    STORE(node->is_untimed, LOAD(region->is_throttled) && stop_timing(thread, node));
    node->is_plain &= !node->is_untimed;
    /* Soon at first, since a region may have its calls spread over thousands of nodes. */
    uint64_t step = LESSER(GREATER(node->stored.calls, FIRST_REVIEW), CALLS_BETWEEN_REVIEWS);
    if (!node->is_untimed)
        node->review_at = node->stored.calls + (lacking ? LESSER(lacking, step) : step);
    setup_end(&setup);
}
