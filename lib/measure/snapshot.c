#include "measure/snapshot.h"

#include "measure/regions.h"
#include "measure/warn.h"
#include "metadata/secrets.h"
#include "support/settings.h"

struct copying {
    const char *name;
    struct buffer blocks;
    size_t block_at; /* of the one that is being filled */
    uint32_t thread;
    bool is_stored;
};

static uint64_t spent;
static bool is_over_budget;

static bool is_edge(const struct copying *copying)
{
    return !*copying->name;
}

/* The bytes of a record that a snapshot keeps. */
static uint32_t kept_size(const struct image_record *record)
{
    if (record->type == IMAGE_NODE)
        return sizeof(struct image_node);
    bool is_kept =
        record->type == IMAGE_THREAD || record->type == IMAGE_COUNTS || record->type == IMAGE_EVENT;
    return is_kept ? record->size : 0;
}

static void copy_record(uint32_t thread, const struct image_record *record, void *context)
{
    struct copying *copying = context;
    struct buffer *blocks = &copying->blocks;
    uint32_t size = kept_size(record);
    if (!size || (is_edge(copying) && record->type == IMAGE_EVENT))
        return;
    if (thread != copying->thread) {
        copying->thread = thread;
        copying->block_at = blocks->length;
        buffer_add_bytes(blocks, &(struct image_block){.thread = thread},
                         sizeof(struct image_block));
    }
    char *copy = buffer_reserve(blocks, size);
    record_copy(copy, record, size);
    memcpy(copy, &(struct image_record){record->type, size}, sizeof *record);
    blocks->length += size;
    struct image_block *block = (struct image_block *)(blocks->bytes + copying->block_at);
    block->size = block->used = (uint32_t)(blocks->length - copying->block_at);
}

static void take(void *argument)
{
    struct copying *copying = argument;
    arena_visit(copy_record, copying);
    /* Read last, so that no call in the copies began after it. */
    uint64_t tick = clock_ticks();
    size_t name_length = LESSER(strlen(copying->name), REGION_NAME_LIMIT);
    size_t size = sizeof(struct image_snapshot) + copying->blocks.length + name_length + 1;
    uint64_t budget = setting_size(SETTING_MAX_MEMORY) / 16;

    struct cursor *cursor = arena_lock_shared();
    struct image_snapshot *snapshot =
        is_edge(copying) || spent + size <= budget
            ? record_create(cursor, IMAGE_SNAPSHOT, size, WITHIN_LIMIT)
            : NULL;
    if (snapshot) {
        spent += is_edge(copying) ? 0 : size;
        snapshot->tick = tick;
        snapshot->blocks_size = copying->blocks.length;
        char *name = mempcpy(snapshot->contents, copying->blocks.bytes, copying->blocks.length);
        mask_name(memcpy(name, copying->name, name_length));
        record_publish(cursor, snapshot);
    }
    arena_unlock_shared();
    copying->is_stored = snapshot != NULL;
}

static bool take_named(const char *name)
{
    struct copying copying = {.name = name, .thread = IMAGE_SHARED};
    guard_memory(take, &copying);
    free(copying.blocks.bytes);
    return copying.is_stored;
}

void snapshot_mark_edge(void)
{
    if (region_numbered(REGION_FIRST_USER))
        take_named("");
}

void snapshot_take(struct thread_state *thread, const char *name)
{
    if (LOAD(is_over_budget))
        return;
    struct setup setup;
    setup_begin(&setup, thread);
    if (!take_named(name)) {
        STORE(is_over_budget, true);
        warn("snapshots have taken their sixteenth of PERIGEE_MAX_MEMORY; later ones are ignored");
    }
    setup_end(&setup);
}
