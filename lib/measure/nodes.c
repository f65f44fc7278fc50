#include "measure/nodes.h"

#include "measure/hot_probes.h"
#include "measure/regions.h"
#include "measure/sites.h"
#include "measure/throttle.h"
#include "measure/warn.h"
#include "support/settings.h"

enum {
    FIRST_BUCKET_COUNT = 256
};

static uint64_t most_nodes, greatest_depth;

void nodes_read_limits(void)
{
    most_nodes = LESSER(setting_size(SETTING_MAX_NODES), UINT32_MAX / 4);
    greatest_depth = LESSER(setting_size(SETTING_MAX_DEPTH), DEEPEST_PATH - 2);
}

static void insert(struct node_table *table, struct node *node)
{
    struct node **bucket = node_bucket(table, node->parent, node->key);
    node->next = *bucket;
    *bucket = node;
}

/* Without memory the old table serves on, with longer chains. */
static void grow_table(struct thread *thread)
{
    struct node_table *old = thread->table;
    size_t count = old ? 4 * (old->mask + 1) : FIRST_BUCKET_COUNT;
    struct node_table *table = perigee_core_allocate(sizeof *table + count * sizeof(void *));
    if (!table)
        return;
    table->mask = count - 1;
    for (size_t i = 0; old && i <= old->mask; i++) {
        for (struct node *node = old->buckets[i], *next; node; node = next) {
            next = node->next;
            insert(table, node);
        }
    }
    thread->table = table;
}

static uint64_t key_of(struct node_request request)
{
    if (request.bracket)
        return UINT64_C(5) << 61 | (uint64_t)request.region << 24 | request.bracket;
    if (request.region >= REGION_FIRST_USER)
        return request.region;
    return site_key(request.region, request.site) ^ (uint64_t)request.is_nested << 62;
}

static struct node *create_node(struct thread_state *thread, struct node *parent,
                                struct node_request request)
{
    enum urgency urgency = request.region < REGION_FIRST_MPI ? FROM_RESERVE : WITHIN_LIMIT;
    struct node *node = record_create(&thread->cursor, IMAGE_NODE, sizeof *node, urgency);
    if (!node)
        return NULL;
    node->stored.number = thread->node_count++;
    node->stored.parent = parent ? parent->stored.number : 0;
    node->stored.region = request.region;
    node->stored.min = UINT64_MAX;
    if (request.site)
        node->stored.module = site_locate(request.site, &node->stored.address);
    node->key = key_of(request);
    node->parent = parent;
    node->depth = parent ? parent->depth + 1 : 0;
    node->is_in_iteration = request.bracket || (parent && parent->is_in_iteration);
    bool is_users = request.region >= REGION_FIRST_USER;
    node->name = is_users ? region_numbered(request.region)->name : NULL;
    size_t name_length = is_users ? strlen(node->name) : 0;
    node->name_length = name_length <= UINT16_MAX ? (uint16_t)name_length : 0;
    node->review_at = is_users && !request.bracket && throttle_is_on() ? 0 : UINT64_MAX;
    node->is_plain = true;
    if (thread->core.trace)
        trace_prepare_node(node);
    record_publish(&thread->cursor, node);

    if (parent) {
        parent->has_children = true;
        counters_add_node(thread, node);
        if (2 * (size_t)thread->node_count > thread->core.table->mask)
            grow_table(&thread->core);
        insert(thread->core.table, node);
    }
    return node;
}

bool nodes_create_root(struct thread_state *thread, uint64_t start_tick)
{
    struct node_table *table = thread->core.table;
    if (table)
        memset(table->buckets, 0, (table->mask + 1) * sizeof(void *));
    else
        grow_table(&thread->core);
    thread->node_count = thread->nested_iteration_count = 0;
    thread->is_full = false;
    thread->core.frame = thread->core.frames;
    thread->core.frames_lacking = 0;
    thread->skipped_count = thread->nameless_depth = 0;
    struct node *root =
        thread->core.table
            ? create_node(thread, NULL, (struct node_request){.region = REGION_THREAD})
            : NULL;
    if (!root)
        return false;
    thread->root = root;
    node_begin(&thread->core, root);
    node_start_clock(root, start_tick);
    thread->last_resort = create_node(thread, root, (struct node_request){.region = REGION_OTHER});
    return thread->last_resort != NULL;
}

bool node_is_other(const struct node *node)
{
    return node->stored.region == REGION_OTHER || node->stored.region == REGION_OTHER_MPI;
}

static struct node *create_within_limits(struct thread_state *thread, struct node_request request)
{
    struct node *parent = thread->core.current;
    if (parent->depth >= greatest_depth) {
        warn("call paths deeper than PERIGEE_MAX_DEPTH are counted under \"(other)\"");
        return NULL;
    }
    /* Two of a thread's nodes are the recorder's own. */
    bool is_allowed = thread->node_count - 2 < most_nodes;
    struct node *node = is_allowed ? create_node(thread, parent, request) : NULL;
    if (!node)
        warn("new call paths past %s are counted under \"(other)\"",
             is_allowed ? "PERIGEE_MAX_MEMORY" : "PERIGEE_MAX_NODES");
    thread->is_full = !node;
    return node;
}

struct node *node_for(struct thread_state *thread, struct node_request request)
{
    struct node *node = node_find(&thread->core, key_of(request));
    if (LIKELY(node))
        return node;
    struct node_request other = {.region = request.site ? REGION_OTHER_MPI : REGION_OTHER};
    const struct node *parent = thread->core.current;
    bool may_grow = !thread->is_full && !node_is_other(parent) && request.region != REGION_OTHER;
    node = node_find(&thread->core, key_of(other));
    if (node && (!may_grow || parent->depth >= greatest_depth))
        return node;

    struct setup setup;
    setup_begin(&setup, thread);
    struct node *own = may_grow ? create_within_limits(thread, request) : NULL;
    if (!own && !node)
        node = create_node(thread, thread->core.current, other);
    setup_end(&setup);
    return own ? own : node;
}
