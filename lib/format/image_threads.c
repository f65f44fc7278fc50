/* An image's call trees, counts and events: as they are, and as they were at each snapshot. */
#include "format/image_decoder.h"

#include <inttypes.h>

typedef ARRAY(struct profile_count) counts_t;

/* The inclusive counts of a thread's nodes, by node and then by counter. NULL if it has none. */
static uint64_t *inclusive_counts(const struct thread_records *thread, size_t width)
{
    uint64_t *values = NULL;
    const struct image_counts *latest = NULL; /* the root's, which is the first */
    FOR_EACH_RECORD (counts, thread->others, IMAGE_COUNTS, image_counts) {
        size_t room = (counts->record.size - sizeof *counts) / sizeof *counts->counters;
        if (counts->counter_count > LESSER(room, IMAGE_MOST_COUNTERS) ||
            counts->node >= thread->nodes.count)
            continue;
        latest = latest ? latest : counts;
        values = values ? values : allocate(thread->nodes.count * width, sizeof *values);
        bool is_open = counts->node && thread->nodes.items[counts->node]->ticks < 0;
        for (size_t c = 0; c < LESSER(LESSER(counts->counter_count, latest->counter_count), width);
             c++)
            values[counts->node * width + c] =
                counts->counters[c].total +
                (is_open ? since(counts->counters[c].at_entry, latest->counters[c].total) : 0);
    }
    return values;
}

/* An estimate may have fallen in a node's own time, which would leave it less than its children. */
static void cover_children(const struct thread_records *thread, uint64_t *values, size_t width)
{
    AUTO_FREE uint64_t *below = allocate(thread->nodes.count, sizeof *below);
    for (size_t node = thread->nodes.count; node--;) {
        values[node * width] = GREATER(values[node * width], below[node]);
        if (thread->nodes.items[node]->parent < node)
            below[thread->nodes.items[node]->parent] += values[node * width];
    }
}

/* `rows` is the thread as it is now, and `thread` the same or a snapshot's copy. */
static counts_t counts_of(const struct profile *profile, const struct thread_records *thread,
                          const struct thread_records *rows)
{
    counts_t found = {0};
    const size_t width = LESSER(profile->counters.count, IMAGE_MOST_COUNTERS);
    AUTO_FREE uint64_t *values = inclusive_counts(thread, width);
    if (!values)
        return found;
    for (size_t c = 0; c < width; c++)
        if (profile->counters.items[c].estimated)
            cover_children(thread, values + c, width);
    for (uint32_t node = 0; node < thread->nodes.count; node++) {
        int64_t row = node_row(rows, node);
        for (size_t c = 0; c < width && row >= 0; c++)
            if (thread->record->counted >> c & 1 && (values[node * width + c] || node == 0))
                *ARRAY_ADD(found) =
                    (struct profile_count){(uint64_t)row, c, values[node * width + c]};
    }
    return found;
}

/* ---- The present ---- */

static struct profile_node convert_node(struct decoder *decoder, const struct image_node *stored,
                                        uint64_t now)
{
    struct profile_node node = {
        .region = (uint64_t)decoder_row(decoder, IMAGE_REGION, stored->region),
        .module = stored->module ? decoder_row(decoder, IMAGE_MODULE, stored->module - 1U) : -1,
        .address = stored->address,
        .calls = stored->calls,
        .ticks = open_sum_at(stored->ticks, now),
        .min = stored->min,
        .sent = stored->sent,
        .received = stored->received,
        .open = stored->ticks < 0 ? GREATER(since(stored->entered, now), 1) : 0,
        .unended = stored->unended,
    };
    node.max = GREATER(stored->max, node.open);
    node.min = LESSER(node.min, node.max);
    return node;
}

/* Makes each node that stands for iterations one of a region that is named after them. */
static void name_iterations(struct decoder *decoder, const struct thread_records *thread,
                            struct index *known)
{
    struct profile *profile = decoder->profile;
    FOR_EACH_RECORD (range, thread->others, IMAGE_ITERATIONS, image_iterations) {
        int64_t row = node_row(thread, range->node);
        if (row < 0 || !range->node)
            continue;
        struct profile_node *node = &profile->nodes.items[row];
        const struct profile_region series = profile->regions.items[node->region];
        int64_t key[] = {(int64_t)node->region, range->first, range->last};
        size_t count = known->keys.count, number = index_add(known, key, sizeof key);
        node->region = profile->regions.count - count + number;
        if (number < count)
            continue;
        *ARRAY_ADD(profile->regions) = (struct profile_region){
            .name = text_format(range->first == range->last ? "%s[%" PRId64 "]"
                                                            : "%s[%" PRId64 "-%" PRId64 "]",
                                series.name, range->first, range->last),
            .group = text_copy(series.group),
            .kind = series.kind,
            .series = text_copy(series.name),
            .first = range->first,
            .last = range->last,
        };
    }
}

static void add_tree(struct decoder *decoder, struct thread_records *thread)
{
    struct profile *profile = decoder->profile;
    const struct image_thread *record = thread->record;
    const uint64_t now = since(record->setup, decoder->last_tick);
    const size_t root = profile->nodes.count;
    thread->row = profile->threads.count;
    int64_t *rows = thread->node_rows = allocate(thread->nodes.count, sizeof *rows);
    for (size_t i = 0; i < thread->nodes.count; i++) {
        const struct image_node *stored = thread->nodes.items[i];
        int64_t parent = i ? rows[stored->parent] : -1;
        bool was_entered = i == 0 || (stored->calls && parent >= 0);
        rows[i] = was_entered ? (int64_t)profile->nodes.count : -1;
        if (!was_entered)
            continue;
        struct profile_node node = convert_node(decoder, stored, now);
        node.thread = thread->row;
        node.parent = parent;
        node.number = decoder->header->trace_id ? i : 0;
        *ARRAY_ADD(profile->nodes) = node;
    }
    FOR_EACH_RECORD (throttle, thread->others, IMAGE_THROTTLE, image_throttle) {
        int64_t row = node_row(thread, throttle->node);
        if (row >= 0)
            profile->nodes.items[row].untimed =
                since(throttle->timed_calls, profile->nodes.items[row].calls);
    }

    profile->nodes.items[root].ticks += record->setup;
    profile->nodes.items[root].open = 0;
    /* Nodes were not all read at one instant, and an open call ends at a guess. */
    profile_cover_children(profile, root);
    *ARRAY_ADD(profile->threads) = (struct profile_thread){
        .start = since(decoder->header->start.tick, record->start_tick),
        .setup = record->setup,
        .peer = record->peer,
        .number = decoder->header->trace_id ? thread->number : 0,
    };
}

static void add_counts_and_events(struct decoder *decoder, const struct thread_records *thread)
{
    struct profile *profile = decoder->profile;
    counts_t counts = counts_of(profile, thread, thread);
    FOR_EACH (count, counts)
        *ARRAY_ADD(profile->counts) = *count;
    ARRAY_FREE(counts);
    FOR_EACH_RECORD (event, thread->others, IMAGE_EVENT, image_event) {
        const char *name = decoder_text(decoder, IMAGE_REGION, event->name);
        if (!name || !event->values.count)
            continue;
        uint32_t key[] = {thread->number, event->name, event->node};
        struct profile_event *row = INDEXED(profile->events, decoder->event_index, key);
        if (!row->name)
            *row = (struct profile_event){thread->row, text_copy(name),
                                          event->node ? node_row(thread, event->node) : -1,
                                          event->values};
    }
}

static int compare_threads(const void *a, const void *b)
{
    return ORDER_OF((*(struct thread_records *const *)a)->number,
                    (*(struct thread_records *const *)b)->number);
}

void decode_threads(struct decoder *decoder)
{
    ARRAY(struct thread_records *) order = {0};
    FOR_EACH (thread, decoder->threads.list)
        if (thread->nodes.count)
            *ARRAY_ADD(order) = thread;
    ARRAY_SORT(order, compare_threads);
    FOR_EACH (thread, order) {
        add_tree(decoder, *thread);
        add_counts_and_events(decoder, *thread);
    }
    /* After all the trees, so that these regions are the last. */
    struct index iterations = {0};
    FOR_EACH (thread, order)
        name_iterations(decoder, *thread, &iterations);
    index_free(&iterations);
    ARRAY_FREE(order);
}

/* ---- Snapshots ---- */

static void add_copy(struct decoder *decoder, const struct thread_records *copy,
                     const struct thread_records *thread, uint64_t tick)
{
    struct profile *profile = decoder->profile;
    const uint64_t snapshot = profile->snapshots.count, setup = copy->record->setup;
    FOR_EACH (slot, copy->nodes) {
        const struct image_node *node = *slot;
        int64_t row = node_row(thread, node->number);
        uint64_t ticks = open_sum_at(node->ticks, since(setup, tick)) + (node->number ? 0 : setup);
        if (row >= 0 && node->calls)
            *ARRAY_ADD(profile->snapshot_nodes) = (struct profile_snapshot_node){
                snapshot, (uint64_t)row, node->calls, ticks, node->sent, node->received};
    }
    counts_t counts = counts_of(profile, copy, thread);
    FOR_EACH (count, counts)
        *ARRAY_ADD(profile->snapshot_counts) =
            (struct profile_snapshot_count){snapshot, count->node, count->counter, count->value};
    ARRAY_FREE(counts);
    FOR_EACH_RECORD (event, copy->others, IMAGE_EVENT, image_event) {
        uint32_t key[] = {thread->number, event->name, event->node};
        size_t row = index_find(&decoder->event_index, key, sizeof key);
        if (row != INDEX_ABSENT && event->values.count)
            *ARRAY_ADD(profile->snapshot_events) =
                (struct profile_snapshot_event){snapshot, row, event->values};
    }
}

/* The recorder's own snapshots are kept only as the time that lies outside them. */
static void add_edge(struct decoder *decoder, const struct thread_records *copy,
                     const struct thread_records *thread, uint64_t tick)
{
    struct profile *profile = decoder->profile;
    const bool is_end = decoder->header->mpi_to_tick && tick >= decoder->header->mpi_to_tick;
    for (size_t i = 1; i < thread->nodes.count; i++) {
        struct profile_node *node =
            node_row(thread, i) < 0 ? NULL : &profile->nodes.items[node_row(thread, i)];
        uint64_t then = i < copy->nodes.count ? open_sum_at(copy->nodes.items[i]->ticks,
                                                            since(copy->record->setup, tick))
                                              : 0;
        if (node && profile->regions.items[node->region].kind != REGION_KIND_MPI)
            node->outside += is_end ? since(then, node->ticks) : then;
    }
}

static void add_snapshot(struct decoder *decoder, const struct threads_records *copies,
                         const char *name, uint64_t tick)
{
    FOR_EACH (copy, copies->list) {
        size_t at = index_find(&decoder->threads.index, &copy->number, sizeof copy->number);
        if (at != INDEX_ABSENT && copy->record)
            (*name ? add_copy : add_edge)(decoder, copy, &decoder->threads.list.items[at], tick);
    }
    if (*name) {
        *ARRAY_ADD(decoder->profile->snapshots) =
            (struct profile_snapshot){text_copy(name), since(decoder->header->start.tick, tick)};
        return;
    }
    FOR_EACH (thread, decoder->threads.list)
        if (thread->nodes.count && thread->record->start_tick > tick)
            add_edge(decoder, &(struct thread_records){0}, thread, tick);
}

void decode_snapshots(struct decoder *decoder)
{
    FOR_EACH_RECORD (snapshot, decoder->shared, IMAGE_SNAPSHOT, image_snapshot) {
        struct threads_records copies = {0};
        if (snapshot->blocks_size <= snapshot->record.size - sizeof *snapshot &&
            decoder_sort_copies(decoder, snapshot->contents, snapshot->blocks_size, &copies)) {
            const char *cursor = snapshot->contents + snapshot->blocks_size;
            add_snapshot(decoder, &copies, next_string(&snapshot->record, &cursor), snapshot->tick);
        }
        threads_records_free(&copies);
    }
}
