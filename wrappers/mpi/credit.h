/* Adding a call's bytes to its node, its peer and its size class. */
#pragma once

#include "mpi/peers.h"

struct traffic {
    uint64_t sent, received;
};

ALWAYS_INLINE unsigned size_class_of(uint64_t bytes)
{
    return bytes ? LESSER(64U - (unsigned)__builtin_clzll(bytes), SIZE_CLASSES - 1) : 0;
}

/* These do nothing during a pause. */

ALWAYS_INLINE void credit(const struct call *call, struct traffic traffic, uint64_t ticks)
{
    struct node *node = call->node;
    if (UNLIKELY(!node))
        return;
    STORE(node->stored.sent, node->stored.sent + traffic.sent);
    STORE(node->stored.received, node->stored.received + traffic.received);
    struct image_sizes *sizes =
        LIKELY(node->sizes) ? node->sizes : perigee_core_sizes(call->thread, node);
    uint64_t bytes = GREATER(traffic.sent, traffic.received);
    __typeof__(*sizes->classes) *class = &sizes->classes[size_class_of(bytes)];
    STORE(class->messages, class->messages + 1);
    STORE(class->bytes, class->bytes + bytes);
    STORE(class->ticks, class->ticks + ticks);
}

ALWAYS_INLINE void credit_send(const struct call *call, struct image_peer *peer, uint64_t bytes,
                               uint64_t ticks)
{
    if (UNLIKELY(!call->node))
        return;
    STORE(peer->sends, peer->sends + 1);
    STORE(peer->sent, peer->sent + bytes);
    credit(call, (struct traffic){.sent = bytes}, ticks);
}

ALWAYS_INLINE void credit_receive(const struct call *call, struct image_peer *peer, uint64_t bytes,
                                  uint64_t ticks)
{
    if (UNLIKELY(!call->node))
        return;
    STORE(peer->receives, peer->receives + 1);
    STORE(peer->received, peer->received + bytes);
    credit(call, (struct traffic){.received = bytes}, ticks);
}
