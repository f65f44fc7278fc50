#include "parts/heap.h"

#include "format/image_decoder.h"

#include <string.h>

static const struct column heap_columns[] = {
    OPTIONAL_COLUMN(profile_heap, hidden_by, TEXT, REVEALS_PATH),
    COLUMN(profile_heap, missed, UNSIGNED, REVEALS_NOTHING),
    COLUMN(profile_heap, unfollowed, UNSIGNED, REVEALS_NOTHING),
};

static const struct column mark_columns[] = {
    REFERENCE_COLUMN(profile_heap_mark, node, UNSIGNED, nodes),
    COLUMN(profile_heap_mark, peak, UNSIGNED, REVEALS_NOTHING),
    COLUMN(profile_heap_mark, heap_peak, UNSIGNED, REVEALS_NOTHING),
};

static const struct column allocation_columns[] = {
    REFERENCE_COLUMN(profile_allocation, node, UNSIGNED, nodes),
    REFERENCE_COLUMN(profile_allocation, module, SIGNED, modules),
    COLUMN(profile_allocation, address, UNSIGNED, REVEALS_NOTHING),
    COLUMN(profile_allocation, blocks, UNSIGNED, REVEALS_NOTHING),
    COLUMN(profile_allocation, bytes, UNSIGNED, REVEALS_NOTHING),
    COLUMN(profile_allocation, held_blocks, UNSIGNED, REVEALS_NOTHING),
    COLUMN(profile_allocation, held, UNSIGNED, REVEALS_NOTHING),
    COLUMN(profile_allocation, peak, UNSIGNED, REVEALS_NOTHING),
    OPTIONAL_COLUMN(profile_allocation, rises, UNSIGNED, REVEALS_NOTHING),
    OPTIONAL_COLUMN(profile_allocation, first_peak, UNSIGNED, REVEALS_NOTHING),
    OPTIONAL_COLUMN(profile_allocation, first_rise, UNSIGNED, REVEALS_NOTHING),
    OPTIONAL_COLUMN(profile_allocation, last_rise, UNSIGNED, REVEALS_NOTHING),
    OPTIONAL_COLUMN(profile_allocation, last_rise_call, UNSIGNED, REVEALS_NOTHING),
    OPTIONAL_COLUMN(profile_allocation, timed, UNSIGNED, REVEALS_NOTHING),
    OPTIONAL_COLUMN(profile_allocation, timed_ticks, UNSIGNED, REVEALS_NOTHING),
};

static const struct table tables[] = {
    TABLE(profile, heap, profile_heap, heap_columns),
    TABLE(profile, heap_marks, profile_heap_mark, mark_columns),
    TABLE(profile, allocations, profile_allocation, allocation_columns),
};

static bool check(const struct profile *profile, struct error *error)
{
    return profile->heap.count <= 1 || fail(error, "the heap is described twice");
}

static void add_allocations(struct decoder *decoder, const struct thread_records *thread)
{
    FOR_EACH_RECORD (site, thread->others, IMAGE_ALLOCATION, image_allocation) {
        int64_t node = node_row(thread, site->node);
        if (node < 0 || !site->made.blocks)
            continue;
        int64_t module = site->module ? decoder_row(decoder, IMAGE_MODULE, site->module - 1) : -1;
        uint64_t held = since(site->freed.bytes + site->freed_by_others.bytes, site->made.bytes);
        *ARRAY_ADD(decoder->profile->allocations) = (struct profile_allocation){
            .node = (uint64_t)node,
            .module = module,
            .address = site->address,
            .blocks = site->made.blocks,
            .bytes = site->made.bytes,
            .held_blocks =
                since(site->freed.blocks + site->freed_by_others.blocks, site->made.blocks),
            .held = held,
            .peak = GREATER(site->peak, held),
            .rises = site->rises,
            .first_peak = site->first_peak,
            .first_rise = since(decoder->header->start.tick, site->first_rise_tick),
            .last_rise = since(decoder->header->start.tick, site->last_rise_tick),
            .last_rise_call = site->last_rise_call,
            .timed = site->timed,
            .timed_ticks = site->timed_ticks,
        };
    }
}

static void add_marks(struct decoder *decoder)
{
    struct profile *profile = decoder->profile;
    AUTO_FREE struct profile_heap_mark *marks = allocate(profile->nodes.count, sizeof *marks);
    FOR_EACH (thread, decoder->threads.list) {
        FOR_EACH_RECORD (mark, thread->others, IMAGE_HEAP_MARK, image_heap_mark) {
            int64_t node = node_row(thread, mark->node);
            if (node >= 0)
                marks[node] = (struct profile_heap_mark){0, mark->peak, mark->heap_peak};
        }
    }
    for (size_t i = profile->nodes.count; i-- > 0;) {
        int64_t parent = profile->nodes.items[i].parent;
        marks[i].node = i;
        marks[i].heap_peak = GREATER(marks[i].heap_peak, marks[i].peak);
        if (parent >= 0)
            marks[parent].heap_peak = GREATER(marks[parent].heap_peak, marks[i].heap_peak);
    }
    for (size_t i = 0; i < profile->nodes.count; i++)
        if (marks[i].heap_peak)
            *ARRAY_ADD(profile->heap_marks) = marks[i];
}

static void decode(struct decoder *decoder)
{
    const struct image_heap *heap = NULL;
    FOR_EACH_RECORD (record, decoder->shared, IMAGE_HEAP, image_heap)
        heap = record;
    if (!heap)
        return;
    size_t length = strnlen(heap->hidden_by, sizeof heap->hidden_by);
    *ARRAY_ADD(decoder->profile->heap) = (struct profile_heap){
        length ? text_copy_bytes(heap->hidden_by, length) : NULL, heap->missed, heap->unfollowed};
    if (length)
        return;
    FOR_EACH (thread, decoder->threads.list)
        add_allocations(decoder, thread);
    add_marks(decoder);
}

const struct profile_part heap_part = {{tables, COUNT_OF(tables)}, decode, check};
