#include "format/trace_file.h"

#include "support/index.h"
#include "support/rank_set.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

#define A_CENTURY_NS (INT64_C(3155760000) * 1000000000)

/* ---- Blocks ---- */

void trace_file_note_damage(struct trace_file *file, uint64_t offset, const char *cause)
{
    if (!file->damage)
        file->damage =
            text_format("%s: the block at byte %" PRIu64 " %s", file->path, offset, cause);
}

static bool read_at(int descriptor, void *bytes, size_t length, uint64_t offset)
{
    return pread(descriptor, bytes, length, (off_t)offset) == (ssize_t)length;
}

static bool is_plausible(const struct trace_block *block)
{
    return block->kind && block->size <= TRACE_BLOCK_LIMIT &&
           (block->is_deflated ? block->stored_size <= block->size
                               : block->stored_size == block->size);
}

static bool inflate_block(const struct trace_block *block, const char *stored, char *contents)
{
    z_stream stream = {.next_in = (const Bytef *)stored,
                       .avail_in = block->stored_size,
                       .next_out = (Bytef *)contents,
                       .avail_out = block->size};
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        out_of_memory();
    bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && !stream.avail_out;
    inflateEnd(&stream);
    return is_whole;
}

static bool read_block(struct trace_file *file, int descriptor, uint64_t offset,
                       struct buffer *contents)
{
    struct trace_block block;
    contents->length = 0;
    bool is_whole = read_at(descriptor, &block, sizeof block, offset) && is_plausible(&block);
    if (is_whole) {
        AUTO_FREE char *packed =
            block.is_deflated ? reallocate(NULL, block.stored_size + 1, 1) : NULL;
        char *bytes = buffer_reserve(contents, block.size), *stored = packed ? packed : bytes;
        is_whole = read_at(descriptor, stored, block.stored_size, offset + sizeof block) &&
                   block_checksum(&block, stored) == block.checksum &&
                   (!packed || inflate_block(&block, packed, bytes));
    }
    if (is_whole)
        contents->length = block.size;
    else
        trace_file_note_damage(file, offset, "is corrupt");
    return is_whole;
}

static int open_file(const struct trace_file *file)
{
    return open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

bool trace_file_read(struct trace_file *file, uint64_t offset, struct buffer *contents)
{
    int descriptor = open_file(file);
    if (descriptor < 0) {
        AUTO_FREE char *cause = text_format("cannot be read: %s", strerror(errno));
        trace_file_note_damage(file, offset, cause);
        return false;
    }
    bool is_read = read_block(file, descriptor, offset, contents);
    close(descriptor);
    return is_read;
}

/* ---- Definitions ---- */

static bool is_within(int64_t number, int64_t least, int64_t most)
{
    return number >= least && number <= most;
}

static bool add_members(struct trace_file *file, int64_t first, int64_t stride, int64_t count)
{
    struct trace_group *group =
        file->groups.count ? &file->groups.items[file->groups.count - 1] : NULL;
    if (!group || !is_within(first, PEER_OUTSIDE, RANK_LIMIT) ||
        !is_within(stride, -RANK_LIMIT, RANK_LIMIT) ||
        !is_within(count, 1, RANK_LIMIT - group->size))
        return false;
    *ARRAY_ADD(group->runs) = (struct trace_members){first, stride, group->size, count};
    group->size += count;
    return true;
}

/* It follows its communicator's definition, so no other is made from that yet. */
static bool set_purpose(struct trace_file *file, int64_t number, int64_t parent, int64_t purpose)
{
    struct trace_communicator *all = file->communicators.items;
    if (number != (int64_t)file->communicators.count - 1 || !is_within(parent, 0, number - 1) ||
        all[parent].purpose != PURPOSE_COMMUNICATOR ||
        !is_within(purpose, 0, PURPOSE_PERSISTENT + COLLECTIVE_COUNT - 1))
        return false;
    all[number].purpose = (enum purpose)purpose;
    all[number].parent = (uint32_t)parent;
    return true;
}

static bool add_neighbor(struct trace_file *file, int64_t number, int64_t rank, bool is_source)
{
    if (!is_within(number, 0, (int64_t)file->communicators.count - 1) ||
        !is_within(rank, 0, RANK_LIMIT - 1))
        return false;
    *ARRAY_ADD(file->communicators.items[number].neighbors) =
        (struct trace_neighbor){(int32_t)rank, is_source};
    return true;
}

static int by_rank_sources_first(const void *left, const void *right)
{
    const struct trace_neighbor *a = left, *b = right;
    return a->rank != b->rank ? ORDER_OF(a->rank, b->rank) : ORDER_OF(b->is_source, a->is_source);
}

static void drop_repeated_neighbors(struct trace_communicator *communicator)
{
    ARRAY_SORT(communicator->neighbors, by_rank_sources_first);
    struct trace_neighbor *all = communicator->neighbors.items;
    size_t kept = 0;
    for (size_t i = 0; i < communicator->neighbors.count; i++)
        if (!kept || all[i].rank != all[kept - 1].rank)
            all[kept++] = all[i];
    communicator->neighbors.count = kept;
}

static bool define(struct trace_file *file, uint64_t kind, const int64_t numbers[3])
{
    int64_t last_group = (int64_t)file->groups.count - 1;
    switch (kind) {
    case DEFINE_GROUP:
        ARRAY_ADD(file->groups);
        return true;
    case DEFINE_MEMBERS:
        return add_members(file, numbers[0], numbers[1], numbers[2]);
    case DEFINE_COMMUNICATOR:
        if (!is_within(numbers[1], 0, last_group) || !is_within(numbers[2], -1, last_group))
            return false;
        *ARRAY_ADD(file->communicators) =
            (struct trace_communicator){.identity = (uint64_t)numbers[0],
                                        .group = (uint32_t)numbers[1],
                                        .remote_group = (int32_t)numbers[2]};
        return true;
    case DEFINE_PURPOSE:
        return set_purpose(file, numbers[0], numbers[1], numbers[2]);
    case DEFINE_NEIGHBOR:
        return add_neighbor(file, numbers[0], numbers[1], numbers[2] != 0);
    case DEFINE_CLOCK_OFFSET:
        file->has_offset = is_within(numbers[0], -A_CENTURY_NS / 4, A_CENTURY_NS / 4);
        file->offset_ns = numbers[0];
        file->offset_error_ns = numbers[1];
        return file->has_offset;
    default: /* of a later release */
        return true;
    }
}

static bool read_definitions(struct trace_file *file, const struct buffer *contents)
{
    const uint8_t *at = (const uint8_t *)contents->bytes, *end = at + contents->length;
    while (at < end) {
        uint64_t kind, folded;
        int64_t numbers[3];
        bool is_whole = get_number(&at, end, &kind);
        for (size_t i = 0; i < COUNT_OF(numbers); i++) {
            is_whole &= get_number(&at, end, &folded);
            numbers[i] = unfold_sign(folded);
        }
        if (!is_whole || !define(file, kind, numbers))
            return false;
    }
    return true;
}

int64_t member_of_group(const struct trace_group *group, int64_t rank)
{
    if (rank < 0 || rank >= group->size)
        return PEER_OUTSIDE;
    size_t low = 0, high = group->runs.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(group->runs.items[middle].before <= rank ? &low : &high) = middle;
    }
    const struct trace_members *run = &group->runs.items[low];
    int64_t member = run->first + (rank - run->before) * run->stride;
    return is_within(member, 0, RANK_LIMIT - 1) ? member : PEER_OUTSIDE;
}

int64_t rank_in_group(const struct trace_group *group, int64_t world_rank)
{
    FOR_EACH (run, group->runs) {
        int64_t steps = run->stride ? (world_rank - run->first) / run->stride : 0;
        if (is_within(steps, 0, run->count - 1) && run->first + steps * run->stride == world_rank)
            return run->before + steps;
    }
    return -1;
}

/* ---- The file ---- */

static bool take_block(struct trace_file *file, const struct trace_block *block,
                       const struct buffer *contents)
{
    if (block->kind == BLOCK_DEFINITIONS)
        return read_definitions(file, contents);
    if (contents->length < sizeof file->mark)
        return false;
    memcpy(&file->mark, contents->bytes, sizeof file->mark);
    return true;
}

static void list_blocks(struct trace_file *file, int descriptor, uint64_t offset)
{
    struct index thread_index = {0};
    struct buffer contents = {0};
    struct trace_block block;
    for (; !file->damage && read_at(descriptor, &block, sizeof block, offset);
         offset += sizeof block + block.stored_size) {
        if (!is_plausible(&block)) {
            trace_file_note_damage(file, offset, "is corrupt");
        } else if (offset + sizeof block + block.stored_size > file->size) {
            break;
        } else if (block.kind == BLOCK_EVENTS) {
            struct trace_thread *thread = INDEXED(file->threads, thread_index, block.thread);
            thread->number = block.thread;
            *ARRAY_ADD(thread->blocks) = offset;
        } else if (block.kind <= BLOCK_MARK && read_block(file, descriptor, offset, &contents) &&
                   !take_block(file, &block, &contents)) {
            trace_file_note_damage(file, offset, "makes no sense");
        }
    }
    free(contents.bytes);
    index_free(&thread_index);
}

static bool read_file(struct trace_file *file, int descriptor, struct error *error)
{
    struct stat status;
    struct trace_header header;
    if (descriptor < 0 || fstat(descriptor, &status))
        return fail(error, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode) || !read_at(descriptor, &header, sizeof header, 0))
        return fail(error, "truncated: shorter than a trace's header");
    if (memcmp(header.magic, TRACE_MAGIC, sizeof TRACE_MAGIC) != 0 || !header.version)
        return fail(error, "not a trace");
    if (header.version > TRACE_VERSION)
        return fail(error, "has the newer format version %u; this Perigee reads up to %d",
                    header.version, TRACE_VERSION);
    if (header.header_size < sizeof header ||
        !is_within(header.start.monotonic_ns, 0, A_CENTURY_NS / 4) ||
        !is_within(header.start.wall_ns, 0, 2 * A_CENTURY_NS))
        return fail(error, "corrupt: its header makes no sense");
    file->id = header.id;
    file->start = header.start;
    file->size = (uint64_t)status.st_size;
    list_blocks(file, descriptor, header.header_size);
    FOR_EACH (communicator, file->communicators)
        drop_repeated_neighbors(communicator);
    return true;
}

bool trace_file_open(const char *path, struct trace_file *file, struct error *error)
{
    *file = (struct trace_file){.path = text_copy(path)};
    int descriptor = open_file(file);
    bool is_open = read_file(file, descriptor, error);
    if (descriptor >= 0)
        close(descriptor);
    return is_open || fail(error, "%s: %s", path, error->text);
}

void trace_file_close(struct trace_file *file)
{
    FOR_EACH (group, file->groups)
        ARRAY_FREE(group->runs);
    FOR_EACH (thread, file->threads)
        ARRAY_FREE(thread->blocks);
    FOR_EACH (communicator, file->communicators)
        ARRAY_FREE(communicator->neighbors);
    ARRAY_FREE(file->groups);
    ARRAY_FREE(file->communicators);
    ARRAY_FREE(file->threads);
    free(file->path);
    free(file->damage);
    *file = (struct trace_file){0};
}
