/* An image's peers and message sizes, summed over its threads. */
#include "format/image_decoder.h"

static void add_peer(struct decoder *decoder, struct index *index, const struct image_peer *record)
{
    if (!record->sends && !record->receives)
        return;
    struct profile_peer *peer = INDEXED(decoder->profile->peers, *index, record->peer);
    peer->peer = record->peer;
    peer->sends += record->sends;
    peer->sent += record->sent;
    peer->receives += record->receives;
    peer->received += record->received;
}

static void add_sizes(struct decoder *decoder, struct index *index,
                      const struct image_sizes *record)
{
    for (uint64_t i = 0; i < SIZE_CLASSES; i++) {
        int64_t row =
            record->classes[i].messages ? decoder_row(decoder, IMAGE_REGION, record->region) : -1;
        if (row < 0)
            continue;
        uint64_t key[] = {(uint64_t)row, i};
        struct profile_size *size = INDEXED(decoder->profile->sizes, *index, key);
        size->region = (uint64_t)row;
        size->size_class = i;
        size->messages += record->classes[i].messages;
        size->bytes += record->classes[i].bytes;
        size->ticks += record->classes[i].ticks;
    }
}

void decode_traffic(struct decoder *decoder)
{
    struct index peers = {0}, sizes = {0};
    FOR_EACH (thread, decoder->threads.list) {
        FOR_EACH_RECORD (record, thread->others, IMAGE_PEER, image_peer)
            add_peer(decoder, &peers, record);
        FOR_EACH_RECORD (record, thread->others, IMAGE_SIZES, image_sizes)
            add_sizes(decoder, &sizes, record);
    }
    index_free(&peers);
    index_free(&sizes);
}
