#include "measure/late_ends.h"

#include "measure/hot_probes.h"
#include "measure/thread.h"
#include "measure/wrapping.h"

uint64_t perigee_core_ticks(void)
{
    return clock_ticks();
}

void perigee_core_end_for_now(struct thread *thread, uint32_t region, struct late_end *end)
{
    struct node *node = thread->current;
    const struct image_node before = node->stored;
    perigee_core_end(thread, region);
    bool is_timed = node->key == region && !node->is_untimed && thread->current != node;
    *end = (struct late_end){is_timed ? node : NULL,
                             (uint64_t)(node->stored.ticks - before.ticks) - before.entered,
                             before.min};
}

void perigee_core_lengthen(const struct late_end *end, uint64_t ticks)
{
    if (!end->node)
        return;
    struct image_node *stored = &end->node->stored;
    STORE(stored->ticks, stored->ticks + (int64_t)ticks);
    STORE(stored->min, LESSER(end->shortest, end->length + ticks));
    STORE(stored->max, GREATER(stored->max, end->length + ticks));
}

void perigee_core_resume(struct thread *thread, uint32_t region)
{
    const struct node *around = thread->current;
    if (thread->trace)
        trace_note_resumption(thread);
    perigee_core_begin(thread, region);
    struct node *node = thread->current;
    if (node != around && node->stored.calls > 1)
        STORE(node->stored.calls, node->stored.calls - 1);
}
