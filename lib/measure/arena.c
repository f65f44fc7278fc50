#include "measure/arena.h"

#include "measure/core.h"
#include "measure/own_thread.h"
#include "metadata/secrets.h"
#include "support/files.h"
#include "support/system.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_CHUNK = 64 << 10, /* a multiple of every page size */
    LARGEST_CHUNK = 32 << 20,
    MOST_CHUNKS = 1024,
    FIRST_BLOCK = 1 << 10,
    LARGEST_BLOCK = 32 << 10,
    HEADER_SIZE = 512,
};

_Static_assert(sizeof(struct image_header) <= HEADER_SIZE, "the header has outgrown its room");

struct image_header *image_header;

/* Never changed or freed, since a signal handler may be using it. */
struct paths {
    char *final, *temporary;
};

static struct arena {
    pthread_mutex_t lock, shared_lock; /* the first is taken inside the second */
    struct chunk {
        char *memory;
        uint64_t end; /* offset in the image */
        bool is_mapped;
    } chunks[MOST_CHUNKS];
    size_t chunk_count;
    uint64_t size, limit;
    struct cursor shared;

    const struct paths *paths; /* NULL if there is nowhere to write */
    bool is_published, is_removed;
    dev_t device;
    ino_t inode;
    struct stat root; /* from which the paths lead */
    int trouble;      /* an errno, or -1 once it has been told */
    bool is_copying;
} arena;

/* After chroot or setns, the file is where it was, and only out of sight. */
static bool means_gone(int cause)
{
    struct stat root;
    return (cause == ENOENT || cause == ENOTDIR || cause == ESTALE) && stat("/", &root) == 0 &&
           root.st_dev == arena.root.st_dev && root.st_ino == arena.root.st_ino;
}

/* A file that has gone is no trouble: it is written again. */
static void note_trouble(int cause)
{
    if (means_gone(cause))
        return;
    int none = 0;
    __atomic_compare_exchange_n(&arena.trouble, &none, cause, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
}

const char *arena_take_trouble(void)
{
    int cause = LOAD(arena.trouble);
    if (cause <= 0 || __atomic_exchange_n(&arena.trouble, -1, __ATOMIC_RELAXED) < 0)
        return NULL;
    return strerror(cause);
}

/* ---- Chunks ---- */

/* A store to a hole in a mapped file raises SIGBUS when the disk is full, so space comes first. */
static char *map_range(int descriptor, uint64_t start, uint64_t end)
{
    struct rlimit limit;
    bool is_allowed = getrlimit(RLIMIT_FSIZE, &limit) || end <= limit.rlim_cur;
    do
        errno =
            is_allowed ? posix_fallocate(descriptor, (off_t)start, (off_t)(end - start)) : EFBIG;
    while (errno == EINTR);
    if (errno)
        return NULL;
    char *memory =
        mmap(NULL, end - start, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)start);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, end - start, MADV_DONTFORK);
    return memory;
}

static char *create_file(void)
{
    int descriptor = open(arena.paths->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return NULL;
    /* The mapping keeps the lock after the descriptor is closed: that is how readers tell that
     * this process lives. */
    struct stat status;
    char *memory = NULL;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && fstat(descriptor, &status) == 0) {
        arena.device = status.st_dev;
        arena.inode = status.st_ino;
        memory = map_range(descriptor, 0, FIRST_CHUNK);
    }
    close(descriptor);
    if (!memory)
        unlink(arena.paths->temporary);
    return memory;
}

/* No descriptor is kept, because programs close those that they do not know. */
static int open_mapped_file(void)
{
    const struct paths *paths = LOAD_ACQUIRE(arena.paths);
    int descriptor = open(arena.is_published ? paths->final : paths->temporary, O_RDWR | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || (fstat(descriptor, &status) == 0 && status.st_dev == arena.device &&
                           status.st_ino == arena.inode))
        return descriptor;
    close(descriptor);
    errno = ESTALE;
    return -1;
}

static char *extend_file(uint64_t start, uint64_t end)
{
    int descriptor = open_mapped_file();
    char *memory = descriptor < 0 ? NULL : map_range(descriptor, start, end);
    if (!memory) {
        if (!LOAD(arena.is_removed))
            note_trouble(errno);
        STORE(image_header->is_cut_short, true);
    }
    if (descriptor >= 0)
        close(descriptor);
    return memory;
}

static bool add_chunk(size_t least_size)
{
    uint64_t start = arena.chunks[arena.chunk_count - 1].end;
    size_t size = GREATER(LESSER(start, LARGEST_CHUNK), least_size + FIRST_CHUNK - 1);
    size -= size % FIRST_CHUNK;
    if (arena.chunk_count == MOST_CHUNKS)
        return false;
    char *mapping = arena_is_copied() ? NULL : extend_file(start, start + size);
    char *memory = mapping ? mapping : private_pages(size);
    if (memory)
        arena.chunks[arena.chunk_count++] = (struct chunk){memory, start + size, mapping != NULL};
    return memory != NULL;
}

static char *address_of(uint64_t offset, size_t *contiguous)
{
    const struct chunk *chunk = arena.chunks;
    uint64_t start = 0;
    while (offset >= chunk->end)
        start = chunk++->end;
    *contiguous = chunk->end - offset;
    return chunk->memory + (offset - start);
}

/* ---- The file ---- */

static void set_path(const char *path)
{
    struct paths *paths = allocate(1, sizeof *paths);
    *paths = (struct paths){text_copy(path), temporary_path(path, base_name(path))};
    STORE_RELEASE(arena.paths, paths);
}

bool arena_open(const char *path, bool wants_mapping, uint64_t size_limit)
{
    arena = (struct arena){.lock = PTHREAD_MUTEX_INITIALIZER,
                           .shared_lock = PTHREAD_MUTEX_INITIALIZER,
                           .shared.thread = IMAGE_SHARED};
    stat("/", &arena.root);
    if (path)
        set_path(path);
    char *mapping = path && wants_mapping ? create_file() : NULL;
    char *memory = mapping ? mapping : private_pages(FIRST_CHUNK);
    if (!memory)
        return false;
    arena.chunks[arena.chunk_count++] = (struct chunk){memory, FIRST_CHUNK, mapping != NULL};
    arena.size = HEADER_SIZE;
    arena.limit = size_limit;

    image_header = (struct image_header *)memory;
    memcpy(image_header->magic, IMAGE_MAGIC, sizeof image_header->magic);
    image_header->version = IMAGE_VERSION;
    image_header->size = image_header->header_size = HEADER_SIZE;
    image_header->is_copy = !mapping;
    return true;
}

void arena_publish(void)
{
    arena.is_published = true;
    if (!image_header->is_copy && rename(arena.paths->temporary, arena.paths->final)) {
        note_trouble(errno);
        STORE(image_header->is_cut_short, true);
    }
    arena_copy();
}

void arena_remove(void)
{
    STORE(arena.is_removed, true);
    if (arena.paths)
        unlink(arena.paths->final);
}

bool arena_is_copied(void)
{
    return image_header->is_copy || LOAD(image_header->is_cut_short);
}

bool arena_is_unlinked(void)
{
    return arena.paths && !LOAD(arena.is_removed) && !file_exists(arena.paths->final) &&
           means_gone(errno);
}

void arena_move(const char *path)
{
    set_path(path);
    if (arena_is_copied())
        return;
    int descriptor = open_mapped_file();
    if (descriptor < 0)
        STORE(image_header->is_cut_short, true);
    else
        close(descriptor);
}

uint64_t arena_file_size(void)
{
    struct stat status;
    return stat(arena.paths->final, &status) ? 0 : (uint64_t)status.st_blocks * S_BLKSIZE;
}

/* Other threads may go on storing to it: the mapping is replaced in one step, and each page is then
 * made the process's own by a store that changes nothing. */
static bool make_private(const struct chunk *chunk, uint64_t start, int descriptor)
{
    const size_t size = chunk->end - start, page = (size_t)getpagesize();
    if (mmap(chunk->memory, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, descriptor,
             (off_t)start) == MAP_FAILED)
        return false;
    for (size_t at = 0; at < size; at += page)
        __atomic_fetch_add((volatile uint64_t *)(chunk->memory + at), 0, __ATOMIC_RELAXED);
    return true;
}

void arena_give_up_file(void)
{
    int descriptor = image_header->is_copy ? -1 : open_mapped_file();
    arena_remove();
    if (descriptor < 0)
        return;
    uint64_t end = 0;
    for (const struct chunk *chunk = arena.chunks;
         chunk->is_mapped && make_private(chunk, end, descriptor); chunk++)
        end = chunk->end;
    /* Truncating would take the private pages too. */
    fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t)end);
    close(descriptor);
}

bool arena_is_unsaved(void)
{
    return arena_is_copied() && !LOAD(arena.is_removed);
}

/* ---- Blocks and records ---- */

static struct image_block *append_block(uint32_t thread, size_t size)
{
    size_t contiguous;
    struct image_block *block = (struct image_block *)address_of(arena.size, &contiguous);
    *block = (struct image_block){.size = (uint32_t)size, .used = sizeof *block, .thread = thread};
    STORE_RELEASE(arena.size, arena.size + size);
    if (!LOAD(image_header->is_cut_short))
        STORE_RELEASE(image_header->size, arena.size);
    return block;
}

static struct image_block *take_block(uint32_t thread, size_t size, enum urgency urgency)
{
    pthread_mutex_lock(&arena.lock);
    uint64_t limit = arena.limit + (urgency == FROM_RESERVE ? arena.limit / 8 + FIRST_CHUNK : 0);
    size_t left = arena.chunks[arena.chunk_count - 1].end - arena.size;
    bool has_room = arena.size + size <= limit;
    if (has_room && size > left) {
        if (left)
            append_block(IMAGE_SHARED, left);
        has_room = add_chunk(size);
    }
    struct image_block *block = has_room ? append_block(thread, size) : NULL;
    pthread_mutex_unlock(&arena.lock);
    return block;
}

void *record_create(struct cursor *cursor, enum image_record_type type, size_t size,
                    enum urgency urgency)
{
    size = (size + 7) / 8 * 8;
    struct image_block *block = cursor->block;
    if (!block || size > block->size - block->used) {
        /* Small at first, for a program with thousands of short threads. */
        size_t wanted = block ? LESSER(2 * (size_t)block->size, LARGEST_BLOCK) : FIRST_BLOCK;
        wanted = GREATER(wanted, size + sizeof *block + IMAGE_ALIGNMENT - 1);
        block = size < LARGEST_CHUNK
                    ? take_block(cursor->thread, wanted - wanted % IMAGE_ALIGNMENT, urgency)
                    : NULL;
        if (!block)
            return NULL;
        cursor->block = block;
    }
    /* It is zero already; this takes its page faults now. */
    struct image_record *record = memset((char *)block + block->used, 0, size);
    *record = (struct image_record){type, (uint32_t)size};
    return record;
}

void record_publish(struct cursor *cursor, const void *record)
{
    STORE_RELEASE(cursor->block->used,
                  cursor->block->used + ((const struct image_record *)record)->size);
}

struct cursor *arena_lock_shared(void)
{
    pthread_mutex_lock(&arena.shared_lock);
    return &arena.shared;
}

void arena_unlock_shared(void)
{
    pthread_mutex_unlock(&arena.shared_lock);
}

bool arena_add_text(enum image_record_type type, uint32_t number, uint32_t detail,
                    const char *first, size_t first_length, const char *second)
{
    bool is_users = type == IMAGE_REGION && number >= REGION_FIRST_USER;
    size_t second_length = strlen(second);
    struct cursor *cursor = arena_lock_shared();
    struct image_text *text =
        record_create(cursor, type, sizeof *text + first_length + 1 + second_length + 1,
                      is_users ? WITHIN_LIMIT : FROM_RESERVE);
    if (text) {
        text->number = number;
        text->detail = detail;
        memcpy(text->text, first, first_length);
        if (type == IMAGE_REGION) {
            mask_name(text->text);
            first_length = strlen(text->text);
        }
        memcpy(text->text + first_length + 1, second, second_length + 1);
        if (type == IMAGE_REGION)
            mask_name(text->text + first_length + 1);
        record_publish(cursor, text);
    }
    arena_unlock_shared();
    return text != NULL;
}

/* ---- Reading the image while it changes ---- */

/* Word by word and in order, so that no number is torn and no block's `used` is ahead of its
 * records. It also reads what is not yet published, which is a race of no consequence. */
__attribute__((no_sanitize("thread"))) static void read_words(uint64_t offset, uint64_t *words,
                                                              size_t size, uint64_t image_size)
{
    for (size_t done = 0, contiguous; done < size;) {
        const volatile uint64_t *source = (const uint64_t *)address_of(offset + done, &contiguous);
        size_t count = LESSER(size - done, contiguous) / sizeof *words;
        for (size_t i = 0; i < count; i++) {
            words[done / sizeof *words + i] = source[i];
#ifdef __aarch64__
            __asm__ volatile("dmb ishld" ::: "memory");
#endif
        }
        done += count * sizeof *words;
    }
    if (offset == 0) {
        words[offsetof(struct image_header, size) / sizeof *words] = image_size;
        words[offsetof(struct image_header, is_cut_short) / sizeof *words] = false;
        memcpy((char *)words + offsetof(struct image_header, is_copy),
               &(uint32_t){arena_is_copied()}, sizeof(uint32_t));
    }
}

void arena_visit(record_visitor *visit, void *context)
{
    const uint64_t size = LOAD_ACQUIRE(arena.size);
    for (uint64_t at = HEADER_SIZE; at < size;) {
        size_t contiguous;
        const char *bytes = address_of(at, &contiguous);
        const struct image_block *block = (const void *)bytes;
        uint32_t used = block->thread == IMAGE_SHARED ? 0 : LOAD_ACQUIRE(block->used);
        for (uint32_t offset = sizeof *block; offset < used;) {
            const struct image_record *record = (const void *)(bytes + offset);
            visit(block->thread, record, context);
            offset += record->size;
        }
        at += block->size;
    }
}

__attribute__((no_sanitize("thread"))) void record_copy(void *copy, const void *record, size_t size)
{
    for (size_t i = 0; i < size / sizeof(uint64_t); i++)
        ((uint64_t *)copy)[i] = ((const volatile uint64_t *)record)[i];
}

struct buffer arena_snapshot(void)
{
    uint64_t size = LOAD_ACQUIRE(arena.size);
    struct buffer snapshot = {0};
    read_words(0, (uint64_t *)buffer_reserve(&snapshot, size), size, size);
    snapshot.length = size;
    return snapshot;
}

static int write_copy(const struct paths *paths)
{
    /* Not on the stack, which in a signal handler may be tiny. */
    static uint64_t words[FIRST_CHUNK / sizeof(uint64_t)];
    int descriptor = open(paths->temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return errno;
    int cause = 0;
    uint64_t size = LOAD_ACQUIRE(arena.size);
    for (uint64_t offset = 0; offset < size && !cause; offset += sizeof words) {
        size_t length = LESSER(size - offset, sizeof words);
        read_words(offset, words, length, size);
        cause = write_all(descriptor, words, length) ? 0 : errno;
    }
    if (close(descriptor) && !cause)
        cause = errno;
    if (!cause && rename(paths->temporary, paths->final))
        cause = errno;
    if (cause)
        unlink(paths->temporary);
    return cause;
}

/* A copy from before the first call would pass for that of a program that made none. This write
 * needs no new room. */
static void update_standing(const char *path)
{
    const uint32_t standing = LOAD(image_header->standing);
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    if (lseek(descriptor, offsetof(struct image_header, standing), SEEK_SET) > 0)
        write_all(descriptor, &standing, sizeof standing);
    close(descriptor);
}

/* The wait is bounded: the copy under way may be this thread's own, interrupted by a signal. */
static bool take_turn_to_copy(void)
{
    enum {
        PATIENCE_MS = 2000
    };
    for (int waited_ms = 0; waited_ms < PATIENCE_MS; waited_ms++) {
        if (!__atomic_exchange_n(&arena.is_copying, true, __ATOMIC_ACQUIRE))
            return true;
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    }
    return false;
}

bool arena_copy(void)
{
    if (!arena_is_copied())
        return true;
    const struct paths *paths = LOAD_ACQUIRE(arena.paths);
    if (!paths || !take_turn_to_copy())
        return false;
    own_file_work++;
    int cause = LOAD(arena.is_removed) ? 0 : write_copy(paths);
    if (cause) {
        note_trouble(cause);
        if (image_header->is_copy)
            update_standing(paths->final);
    }
    own_file_work--;
    STORE_RELEASE(arena.is_copying, false);
    return !cause;
}
