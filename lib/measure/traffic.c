/* A thread's records of whom it talked to, and of message sizes. The wrappers fill them in. */
#include "measure/thread.h"
#include "measure/warn.h"

static struct image_peer *create_peer(struct thread_state *thread, int64_t peer)
{
    struct image_peer *record = record_create(&thread->cursor, IMAGE_PEER, sizeof *record,
                                              peer == PEER_OTHER ? FROM_RESERVE : WITHIN_LIMIT);
    if (record) {
        record->peer = peer;
        record_publish(&thread->cursor, record);
    }
    return record;
}

struct image_peer *perigee_core_peer(struct thread *core, int64_t peer)
{
    struct thread_state *thread = state_of(core);
    struct image_peer *record = map_find(&thread->peers, (uint64_t)peer, 0);
    if (record || thread->other_peer)
        return record ? record : thread->other_peer;

    struct setup setup;
    setup_begin(&setup, thread);
    record = create_peer(thread, peer);
    if (!record || !perigee_core_map_add(&thread->peers, (uint64_t)peer, 0, record)) {
        static struct image_peer discarded = {.peer = PEER_OTHER};
        warn("messages with new peers past PERIGEE_MAX_MEMORY are counted under \"other\"");
        record = create_peer(thread, PEER_OTHER);
        thread->other_peer = record = record ? record : &discarded;
    }
    setup_end(&setup);
    return record;
}

struct image_sizes *perigee_core_sizes(struct thread *core, struct node *node)
{
    static struct image_sizes discarded;
    struct thread_state *thread = state_of(core);
    node->sizes = map_find(&thread->sizes, node->stored.region, 0);
    if (node->sizes)
        return node->sizes;

    struct setup setup;
    setup_begin(&setup, thread);
    struct image_sizes *record =
        record_create(&thread->cursor, IMAGE_SIZES, sizeof *record, FROM_RESERVE);
    if (record) {
        record->region = node->stored.region;
        record_publish(&thread->cursor, record);
        perigee_core_map_add(&thread->sizes, record->region, 0, record);
    }
    setup_end(&setup);
    return node->sizes = record ? record : &discarded;
}
