#include "format/image_decoder.h"

#include <string.h>

/* ---- Records with text ---- */

const char *next_string(const struct image_record *record, const char **cursor)
{
    const char *start = *cursor, *limit = (const char *)record + record->size;
    const char *end = start < limit ? memchr(start, '\0', (size_t)(limit - start)) : NULL;
    *cursor = end ? end + 1 : limit;
    return end ? start : "";
}

static struct text_state *find_text(const struct decoder *decoder, uint32_t type, uint64_t number)
{
    uint64_t key[] = {type, number};
    size_t found = index_find(&decoder->text_index, key, sizeof key);
    return found == INDEX_ABSENT ? NULL : &decoder->texts.items[found];
}

const char *decoder_text(const struct decoder *decoder, uint32_t type, uint64_t number)
{
    const struct text_state *state = find_text(decoder, type, number);
    const char *cursor = state ? state->record->text : NULL;
    return state ? next_string(&state->record->record, &cursor) : NULL;
}

int64_t decoder_known_row(const struct decoder *decoder, uint32_t type, uint64_t number)
{
    const struct text_state *state = find_text(decoder, type, number);
    return state ? state->row - 1 : -1;
}

int64_t decoder_row(struct decoder *decoder, uint32_t type, uint64_t number)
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
        uint32_t kind = text->detail & 0xff;
        *ARRAY_ADD(profile->regions) = (struct profile_region){
            .name = first,
            .group = second,
            .kind = kind < REGION_KIND_COUNT ? kind : REGION_KIND_USER,
            .omission = LESSER(text->detail >> 8, OMISSION_GROUP),
        };
        state->row = (int64_t)profile->regions.count;
    } else {
        *ARRAY_ADD(profile->modules) = (struct profile_module){first, second};
        state->row = (int64_t)profile->modules.count;
    }
    return state->row - 1;
}

int64_t node_row(const struct thread_records *thread, uint64_t number)
{
    return number < thread->nodes.count ? thread->node_rows[number] : -1;
}

/* ---- Sorting ---- */

static void note_shared_record(struct decoder *decoder, const struct image_record *record)
{
    bool is_text = record->type <= IMAGE_WARNING && record->type != IMAGE_USER_TERM;
    if (!is_text) {
        *ARRAY_ADD(decoder->shared) = record;
    } else if (record->size >= sizeof(struct image_text)) {
        const struct image_text *text = (const void *)record;
        uint64_t key[] = {record->type, text->number};
        INDEXED(decoder->texts, decoder->text_index, key)->record = text;
    }
}

static void note_node(const struct decoder *decoder, struct thread_records *thread,
                      const struct image_node *node)
{
    bool is_next = node->number == thread->nodes.count;
    bool has_parent = node->number == 0 || node->parent < node->number;
    if (thread->record && is_next && has_parent && find_text(decoder, IMAGE_REGION, node->region))
        *ARRAY_ADD(thread->nodes) = node;
}

static void note_thread_record(const struct decoder *decoder, struct threads_records *threads,
                               uint32_t number, const struct image_record *record)
{
    struct thread_records *thread = INDEXED(threads->list, threads->index, number);
    thread->number = number;
    if (record->type == IMAGE_THREAD && record->size >= sizeof(struct image_thread))
        thread->record = (const void *)record;
    else if (record->type == IMAGE_NODE && record->size >= sizeof(struct image_node))
        note_node(decoder, thread, (const void *)record);
    else
        *ARRAY_ADD(thread->others) = record;
}

struct span {
    const char *bytes;
    uint64_t from, to, alignment;
};

/* Notes the records of the threads' blocks in `threads`, or those of the shared ones if that is
 * NULL. */
static bool note_blocks(struct decoder *decoder, struct span span, struct threads_records *threads,
                        struct error *error)
{
    for (uint64_t at = span.from; at < span.to;) {
        const struct image_block *block = (const void *)(span.bytes + at);
        if (span.to - at < sizeof *block || block->size < sizeof *block ||
            block->size % span.alignment || block->size > span.to - at || block->used > block->size)
            return fail(error, "corrupt: a bad block at offset %zu", (size_t)at);
        uint32_t end = (block->thread == IMAGE_SHARED) == !threads ? block->used : 0;
        for (uint32_t offset = sizeof *block; offset + sizeof(struct image_record) <= end;) {
            const struct image_record *record = (const void *)(span.bytes + at + offset);
            if (record->size < sizeof *record || record->size % 8 || record->size > end - offset)
                return fail(error, "corrupt: a bad record at offset %zu", (size_t)(at + offset));
            if (threads)
                note_thread_record(decoder, threads, block->thread, record);
            else
                note_shared_record(decoder, record);
            offset += record->size;
        }
        at += block->size;
    }
    return true;
}

bool decoder_sort_records(struct decoder *decoder, struct error *error)
{
    const struct image_header *header = decoder->header;
    struct span image = {(const char *)header, header->header_size, header->size, IMAGE_ALIGNMENT};
    return note_blocks(decoder, image, NULL, error) &&
           note_blocks(decoder, image, &decoder->threads, error);
}

bool decoder_sort_copies(struct decoder *decoder, const char *blocks, uint64_t size,
                         struct threads_records *threads)
{
    struct error ignored;
    return note_blocks(decoder, (struct span){blocks, 0, size, 8}, threads, &ignored);
}

void threads_records_free(struct threads_records *threads)
{
    FOR_EACH (thread, threads->list) {
        ARRAY_FREE(thread->nodes);
        ARRAY_FREE(thread->others);
        free(thread->node_rows);
    }
    ARRAY_FREE(threads->list);
    index_free(&threads->index);
}

void decoder_free(struct decoder *decoder)
{
    threads_records_free(&decoder->threads);
    ARRAY_FREE(decoder->texts);
    ARRAY_FREE(decoder->shared);
    index_free(&decoder->text_index);
    index_free(&decoder->event_index);
}
