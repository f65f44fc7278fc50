#include "measure/cost.h"

#include "measure/quick.h"

enum {
    BATCHES = 9, /* of which the median counts, since an interrupt may fall in any */
    QUICK_CALLS = 64,
    GENERAL_CALLS = 8,
};

struct trial {
    struct thread_state *thread;
    struct thread *stand_in; /* NULL if the thread never takes the inline path */
    struct node *node;
};

static NEVER_INLINE void enter(const struct trial *trial)
{
    if (trial->stand_in)
        enter_quickly(trial->stand_in, REGION_FIRST_USER);
    else
        perigee_core_enter(&trial->thread->core, trial->node);
}

static NEVER_INLINE void leave(const struct trial *trial)
{
    if (trial->stand_in)
        leave_quickly(trial->stand_in, REGION_FIRST_USER);
    else if (trial->node->is_untimed)
        node_end(&trial->thread->core, trial->node);
    else
        perigee_core_leave(&trial->thread->core, trial->node);
}

/* In thousandths of a tick. */
struct cost {
    uint64_t whole, inside;
};

static struct cost median_cost(const struct trial *trial)
{
    const uint64_t calls = trial->stand_in ? QUICK_CALLS : GENERAL_CALLS;
    struct cost sorted[BATCHES];
    for (size_t batch = 0; batch < BATCHES; batch++) {
        trial->node->stored.ticks = 0;
        uint64_t start = clock_ticks();
        for (uint64_t call = 0; call < calls; call++) {
            enter(trial);
            leave(trial);
        }
        uint64_t end = clock_ticks();
        struct cost cost = {EXCESS(end, start) * 1000 / calls,
                            (uint64_t)trial->node->stored.ticks * 1000 / calls};
        size_t at = batch;
        for (; at > 0 && sorted[at - 1].whole > cost.whole; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = cost;
    }
    return sorted[BATCHES / 2];
}

void cost_measure_once(struct thread_state *thread)
{
    /* A forked child may start an image of its own. */
    static int32_t measured_in;
    if (__atomic_exchange_n(&measured_in, image_header->pid, __ATOMIC_RELAXED) == image_header->pid)
        return;
    struct node_table *table = perigee_core_allocate(sizeof *table + sizeof(void *));
    size_t counts_size = thread->root->counts ? thread->root->counts->record.size : 0;
    struct node node = {.key = REGION_FIRST_USER,
                        .parent = thread->core.current,
                        .review_at = UINT64_MAX,
                        .is_plain = true,
                        .counts = counts_size ? perigee_core_allocate(counts_size) : NULL};
    if (!table)
        return;
    table->buckets[0] = &node;
    struct thread stand_in = {.is_fast = true, .current = node.parent, .table = table};
    bool is_quick = chosen_clock != CLOCK_KIND_MONOTONIC && !node.counts;
    struct trace *trace = thread->core.trace;
    thread->core.trace = stand_in.trace = trace ? trace_for_trial(&is_quick) : NULL;
    if (stand_in.trace) { /* as trace_prepare_node() leaves a node */
        node.is_plain = false;
        node.review_at = is_quick ? 0 : node.review_at;
    }
    const struct trial trial = {thread, is_quick ? &stand_in : NULL, &node};

    counters_suspend(thread);
    struct cost timed = median_cost(&trial);
    node.is_untimed = true;
    node.is_plain = false;
    node.review_at = 0;
    struct cost untimed = median_cost(&trial);
    counters_resume(thread);
    thread->core.trace = trace;
    table->buckets[0] = NULL;
    STORE(image_header->cost_inside, timed.inside);
    STORE(image_header->cost_outside, EXCESS(timed.whole, timed.inside));
    STORE(image_header->cost_untimed, untimed.whole);
}
