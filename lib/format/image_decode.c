/* Turns a live image into a profile.
 *
 * An image may have been read while it grew, so a record can refer to one that the reading missed.
 * Such a record is newer than the reading, and is left out. */
#include "format/image.h"

#include "support/index.h"

#include <string.h>

struct thread_state {
    uint32_t number;
    const struct image_thread *record;
    ARRAY(const struct image_node *) nodes;
    ARRAY(const struct image_counts *) counts;
};

struct text_state {
    const struct image_text *record;
    int64_t row; /* in the profile, plus one; 0 until something uses it */
};

struct decoder {
    const struct image_header *header;
    struct profile *profile;
    uint64_t last_tick;
    ARRAY(struct text_state) texts;
    ARRAY(const struct image_user_term *) user_terms;
    ARRAY(struct thread_state) threads;
    struct index text_index, user_term_index, thread_index, peer_index, size_index;
};

/* ---- The header ---- */

bool image_header_check(const struct image_header *header, size_t file_size, struct error *error)
{
    if (file_size < sizeof *header)
        return fail(error, "truncated: shorter than its header");
    if (memcmp(header->magic, IMAGE_MAGIC, sizeof header->magic) != 0 || !header->version)
        return fail(error, "not a live image");
    if (header->version > IMAGE_VERSION)
        return fail(error, "has the newer format version %u; this Perigee reads up to %d",
                    header->version, IMAGE_VERSION);
    if (header->size > file_size)
        return fail(error, "truncated: it has %zu of %zu bytes", file_size, (size_t)header->size);
    if (header->header_size < sizeof *header || header->header_size % IMAGE_ALIGNMENT ||
        header->clock > CLOCK_KIND_CNTVCT || header->standing > STANDING_MPI ||
        header->ending > ENDING_SIGNAL || header->mpi_state > MPI_STATE_FINALIZED ||
        header->rank < 0 || header->rank >= RANK_LIMIT || header->ranks < 0 ||
        header->ranks > RANK_LIMIT || !memchr(header->host, '\0', sizeof header->host))
        return fail(error, "corrupt: its header makes no sense");
    return true;
}

static uint64_t since(uint64_t earlier, uint64_t later)
{
    return later > earlier ? later - earlier : 0;
}

/* The value of an open sum at `now`. */
static uint64_t close_sum(int64_t sum, uint64_t now)
{
    return sum < 0 ? since(0 - (uint64_t)sum, now) : (uint64_t)sum;
}

void image_describe(const struct image_header *header, struct profile_process *process)
{
    bool has_ended = header->ending != ENDING_NONE;
    const struct image_stamp *start = &header->start;
    const struct image_stamp *last =
        has_ended ? &header->end : &header->heartbeats[header->latest_heartbeat % 2];
    *process = (struct profile_process){
        .rank = header->rank,
        .ranks = header->ranks,
        .standing = header->standing,
        .host = text_copy(header->host),
        .pid = header->pid,
        .birth = header->birth,
        .start_ns = start->wall_ns,
        .clock = header->clock,
        .ticks = since(start->tick, last->tick),
        .ns = since((uint64_t)start->monotonic_ns, (uint64_t)last->monotonic_ns),
        .silence_ns = has_ended ? 0 : header->heartbeat_interval_ns,
        .lags = header->is_copy && !has_ended && header->standing != STANDING_STARTED,
        .ending = header->ending,
        .code = has_ended ? header->code : 0,
        .mpi = (enum mpi_state)header->mpi_state,
        .mpi_from = since(start->tick, header->mpi_from_tick),
        .mpi_to = since(start->tick, header->mpi_to_tick),
    };
}

static uint64_t scale(uint64_t value, uint64_t numerator, uint64_t denominator)
{
    __uint128_t scaled = denominator ? (__uint128_t)value * numerator / denominator : 0;
    return (uint64_t)LESSER(scaled, INT64_MAX);
}

/* The last moment known is the last stamp, a later call, or the present. */
static void find_last_moment(struct decoder *decoder, int64_t now_ns)
{
    const struct image_stamp *start = &decoder->header->start;
    struct profile_process *process = &decoder->profile->process;
    uint64_t now = since((uint64_t)start->monotonic_ns, (uint64_t)now_ns);
    uint64_t ticks = GREATER(process->ticks, scale(now, process->ticks, process->ns));
    FOR_EACH (thread, decoder->threads) {
        FOR_EACH (node, thread->nodes) {
            uint64_t shortest =
                (*node)->ticks >= 0 && (*node)->min != UINT64_MAX ? (*node)->min : 0;
            ticks = GREATER(
                ticks, since(start->tick, (*node)->entered + shortest + thread->record->setup));
        }
    }
    process->ns = scale(ticks, process->ns, process->ticks);
    process->ticks = ticks;
    decoder->last_tick = start->tick + ticks;
    process->paused = close_sum(decoder->header->paused, decoder->last_tick);
}

/* ---- Records with text ---- */

/* Steps through the strings at the end of a record. Past the last, all are empty. */
static const char *next_string(const struct image_record *record, const char **cursor)
{
    const char *start = *cursor, *limit = (const char *)record + record->size;
    const char *end = start < limit ? memchr(start, '\0', (size_t)(limit - start)) : NULL;
    *cursor = end ? end + 1 : limit;
    return end ? start : "";
}

static struct text_state *find_text(struct decoder *decoder, uint32_t type, uint64_t number)
{
    uint64_t key[] = {type, number};
    size_t found = index_find(&decoder->text_index, key, sizeof key);
    return found == INDEX_ABSENT ? NULL : &decoder->texts.items[found];
}

/* The row of a region or module, which is added on its first use; -1 if the image lacks it. */
static int64_t row_of(struct decoder *decoder, uint32_t type, uint64_t number)
{
    struct text_state *state = find_text(decoder, type, number);
    if (!state || state->row)
        return state ? state->row - 1 : -1;
    const struct image_text *text = state->record;
    const char *cursor = text->text;
    char *first = text_copy(next_string(&text->record, &cursor));
    char *second = text_copy(next_string(&text->record, &cursor));
    struct profile *profile = decoder->profile;
    if (type == IMAGE_REGION) {
        enum region_kind kind = text->detail <= REGION_KIND_MPI ? text->detail : REGION_KIND_USER;
        *ARRAY_ADD(profile->regions) =
            (struct profile_region){.name = first, .group = second, .kind = kind};
        state->row = (int64_t)profile->regions.count;
    } else {
        *ARRAY_ADD(profile->modules) = (struct profile_module){first, second};
        state->row = (int64_t)profile->modules.count;
    }
    return state->row - 1;
}

static void add_terms(struct profile *profile, const struct image_text *batch)
{
    terms_t *terms = batch->detail == IMAGE_JOB_TERMS    ? &profile->job_terms
                     : batch->detail == IMAGE_NODE_TERMS ? &profile->node_terms
                                                         : &profile->terms;
    const char *cursor = batch->text;
    for (const char *key; *(key = next_string(&batch->record, &cursor));) {
        struct term term = {.key = (char *)key + 1,
                            .value = (char *)next_string(&batch->record, &cursor),
                            .origin = *key == '0' + FROM_USER ? FROM_USER : FROM_PROCESS};
        terms_add_copy(terms, &term);
    }
}

static void add_texts(struct decoder *decoder)
{
    struct profile *profile = decoder->profile;
    FOR_EACH (state, decoder->texts) {
        const struct image_text *text = state->record;
        const char *cursor = text->text, *first = next_string(&text->record, &cursor);
        if (text->record.type == IMAGE_TERMS)
            add_terms(profile, text);
        else if (text->record.type == IMAGE_WARNING)
            *ARRAY_ADD(profile->warnings) = (struct profile_warning){text_copy(first)};
        else if (text->record.type == IMAGE_COUNTER && text->number == profile->counters.count)
            *ARRAY_ADD(profile->counters) =
                (struct profile_counter){text_copy(first), text->detail};
    }
    if (decoder->header->is_cut_short)
        ARRAY_ADD(profile->warnings)->text =
            text_copy("a live image could not grow, and lacks the call paths that came later");
    FOR_EACH (slot, decoder->user_terms) {
        const struct image_user_term *record = *slot;
        const char *cursor = record->text;
        struct term term = {.type = (enum term_type)(record->type % TYPE_COUNT),
                            .origin = FROM_USER};
        term.key = (char *)next_string(&record->record, &cursor);
        term.value = (char *)next_string(&record->record, &cursor);
        terms_add_copy(&profile->terms, &term);
    }
}

/* ---- Sorting records by what they belong to ---- */

static void note_user_term(struct decoder *decoder, const struct image_user_term *term)
{
    if (!term->revision)
        return;
    const char *cursor = term->text;
    const struct image_user_term **latest = INDEXED_BY_TEXT(
        decoder->user_terms, decoder->user_term_index, next_string(&term->record, &cursor));
    if (!*latest || (*latest)->revision < term->revision)
        *latest = term;
}

static void note_shared_record(struct decoder *decoder, const struct image_record *record)
{
    if (record->type == IMAGE_USER_TERM && record->size >= sizeof(struct image_user_term)) {
        note_user_term(decoder, (const void *)record);
    } else if (record->type != IMAGE_USER_TERM && record->size >= sizeof(struct image_text)) {
        const struct image_text *text = (const void *)record;
        uint64_t key[] = {record->type, text->number};
        INDEXED(decoder->texts, decoder->text_index, key)->record = text;
    }
}

static void add_peer(struct decoder *decoder, const struct image_peer *record)
{
    if (!record->sends && !record->receives)
        return;
    struct profile_peer *peer = INDEXED(decoder->profile->peers, decoder->peer_index, record->peer);
    peer->peer = record->peer;
    peer->sends += record->sends;
    peer->sent += record->sent;
    peer->receives += record->receives;
    peer->received += record->received;
}

static void add_sizes(struct decoder *decoder, const struct image_sizes *record)
{
    for (uint64_t i = 0; i < SIZE_CLASSES; i++) {
        int64_t row =
            record->classes[i].messages ? row_of(decoder, IMAGE_REGION, record->region) : -1;
        if (row < 0)
            continue;
        uint64_t key[] = {(uint64_t)row, i};
        struct profile_size *size = INDEXED(decoder->profile->sizes, decoder->size_index, key);
        size->region = (uint64_t)row;
        size->size_class = i;
        size->messages += record->classes[i].messages;
        size->bytes += record->classes[i].bytes;
        size->ticks += record->classes[i].ticks;
    }
}

static void note_node(struct decoder *decoder, struct thread_state *thread,
                      const struct image_node *node)
{
    bool is_next = node->number == thread->nodes.count;
    bool has_parent = node->number == 0 || node->parent < node->number;
    if (thread->record && is_next && has_parent && find_text(decoder, IMAGE_REGION, node->region))
        *ARRAY_ADD(thread->nodes) = node;
}

static void note_counts(struct thread_state *thread, const struct image_counts *counts)
{
    size_t room = (counts->record.size - sizeof *counts) / sizeof *counts->counters;
    if (counts->counter_count <= LESSER(room, IMAGE_MOST_COUNTERS))
        *ARRAY_ADD(thread->counts) = counts;
}

static void note_thread_record(struct decoder *decoder, uint32_t number,
                               const struct image_record *record)
{
    struct thread_state *thread = INDEXED(decoder->threads, decoder->thread_index, number);
    thread->number = number;
    if (record->type == IMAGE_THREAD && record->size >= sizeof(struct image_thread))
        thread->record = (const void *)record;
    else if (record->type == IMAGE_NODE && record->size >= sizeof(struct image_node))
        note_node(decoder, thread, (const void *)record);
    else if (record->type == IMAGE_COUNTS && record->size >= sizeof(struct image_counts))
        note_counts(thread, (const void *)record);
    else if (record->type == IMAGE_PEER && record->size >= sizeof(struct image_peer))
        add_peer(decoder, (const void *)record);
    else if (record->type == IMAGE_SIZES && record->size >= sizeof(struct image_sizes))
        add_sizes(decoder, (const void *)record);
}

static bool note_blocks(struct decoder *decoder, bool shared, struct error *error)
{
    const char *image = (const char *)decoder->header;
    const uint64_t size = decoder->header->size;
    for (uint64_t at = decoder->header->header_size; at < size;) {
        const struct image_block *block = (const void *)(image + at);
        if (size - at < IMAGE_ALIGNMENT || block->size < IMAGE_ALIGNMENT ||
            block->size % IMAGE_ALIGNMENT || block->size > size - at || block->used > block->size)
            return fail(error, "corrupt: a bad block at offset %zu", (size_t)at);
        uint32_t end = (block->thread == IMAGE_SHARED) == shared ? block->used : 0;
        for (uint32_t offset = sizeof *block; offset + sizeof(struct image_record) <= end;) {
            const struct image_record *record = (const void *)(image + at + offset);
            if (record->size < sizeof *record || record->size % 8 || record->size > end - offset)
                return fail(error, "corrupt: a bad record at offset %zu", (size_t)(at + offset));
            if (shared)
                note_shared_record(decoder, record);
            else
                note_thread_record(decoder, block->thread, record);
            offset += record->size;
        }
        at += block->size;
    }
    return true;
}

/* ---- Call trees ---- */

static struct profile_node convert_node(struct decoder *decoder, const struct image_node *stored,
                                        uint64_t now)
{
    struct profile_node node = {
        .region = (uint64_t)row_of(decoder, IMAGE_REGION, stored->region),
        .module = stored->module ? row_of(decoder, IMAGE_MODULE, stored->module - 1U) : -1,
        .address = stored->address,
        .calls = stored->calls,
        .ticks = close_sum(stored->ticks, now),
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

/* Nodes were not all read at one instant, and an open call ends at a guess. */
static void cover_children(struct profile_node *nodes, size_t first, size_t end)
{
    AUTO_FREE uint64_t *in_children = allocate(end - first, sizeof *in_children);
    for (size_t i = end; i-- > first;) {
        nodes[i].ticks = GREATER(nodes[i].ticks, in_children[i - first]);
        if (nodes[i].parent >= 0)
            in_children[(size_t)nodes[i].parent - first] += nodes[i].ticks;
    }
}

static void add_counts(struct profile *profile, const struct thread_state *thread,
                       const int64_t *rows)
{
    const struct image_counts *latest = thread->counts.count ? thread->counts.items[0] : NULL;
    FOR_EACH (slot, thread->counts) {
        const struct image_counts *counts = *slot;
        if (counts->node >= thread->nodes.count || rows[counts->node] < 0)
            continue;
        bool is_open = counts->node && thread->nodes.items[counts->node]->ticks < 0;
        size_t known = LESSER(counts->counter_count, latest->counter_count);
        for (size_t c = 0; c < LESSER(known, profile->counters.count); c++) {
            uint64_t value = counts->counters[c].total;
            if (is_open)
                value += since(counts->counters[c].at_entry, latest->counters[c].total);
            if (thread->record->counted >> c & 1 && (value || counts->node == 0))
                *ARRAY_ADD(profile->counts) =
                    (struct profile_count){(uint64_t)rows[counts->node], c, value};
        }
    }
}

static void add_thread(struct decoder *decoder, const struct thread_state *thread)
{
    struct profile *profile = decoder->profile;
    const struct image_thread *record = thread->record;
    const uint64_t now = since(record->setup, decoder->last_tick);
    const size_t root = profile->nodes.count;
    AUTO_FREE int64_t *rows = allocate(thread->nodes.count, sizeof *rows);
    for (size_t i = 0; i < thread->nodes.count; i++) {
        const struct image_node *stored = thread->nodes.items[i];
        int64_t parent = i ? rows[stored->parent] : -1;
        bool was_entered = i == 0 || (stored->calls && parent >= 0);
        rows[i] = was_entered ? (int64_t)profile->nodes.count : -1;
        if (!was_entered)
            continue;
        struct profile_node node = convert_node(decoder, stored, now);
        node.thread = profile->threads.count;
        node.parent = parent;
        *ARRAY_ADD(profile->nodes) = node;
    }

    struct profile_node *top = &profile->nodes.items[root];
    top->ticks += record->setup;
    top->open = 0;
    cover_children(profile->nodes.items, root, profile->nodes.count);
    add_counts(profile, thread, rows);
    *ARRAY_ADD(profile->threads) = (struct profile_thread){
        since(decoder->header->start.tick, record->start_tick), record->setup, record->peer};
}

static int compare_threads(const void *a, const void *b)
{
    return ORDER_OF(((const struct thread_state *)a)->number,
                    ((const struct thread_state *)b)->number);
}

static void decoder_free(struct decoder *decoder)
{
    FOR_EACH (thread, decoder->threads) {
        ARRAY_FREE(thread->nodes);
        ARRAY_FREE(thread->counts);
    }
    ARRAY_FREE(decoder->threads);
    ARRAY_FREE(decoder->texts);
    ARRAY_FREE(decoder->user_terms);
    index_free(&decoder->text_index);
    index_free(&decoder->user_term_index);
    index_free(&decoder->thread_index);
    index_free(&decoder->peer_index);
    index_free(&decoder->size_index);
}

bool image_decode(const void *image, size_t size, int64_t now_ns, struct profile *profile,
                  struct error *error)
{
    *profile = (struct profile){0};
    if (!image_header_check(image, size, error))
        return false;
    image_describe(image, &profile->process);

    struct decoder decoder = {.header = image, .profile = profile};
    bool is_good = note_blocks(&decoder, true, error) && note_blocks(&decoder, false, error);
    if (is_good) {
        add_texts(&decoder);
        find_last_moment(&decoder, now_ns);
        ARRAY_SORT(decoder.threads, compare_threads);
        FOR_EACH (thread, decoder.threads)
            if (thread->nodes.count)
                add_thread(&decoder, thread);
        is_good = profile_check(profile, error) || fail(error, "corrupt: %s", error->text);
    }
    decoder_free(&decoder);
    return is_good;
}
