#include "io/streams.h"

#include "io/intercept.h"
#include "parts/files.h"

#include <errno.h>
#include <link.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    TABLE_ENTRIES = 21 /* in glibc's struct _IO_jump_t */
};

THREAD_LOCAL struct stream_call stream_call;

typedef ssize_t transfer_function(FILE *stream, void *bytes, ssize_t size);

static struct {
    void **tables[2]; /* for streams of bytes, and of wide characters */
    transfer_function *read, *write;
    int (*close)(FILE *stream);
    int (*flush)(FILE *stream);
    FILE **all_streams;
    void (*lock_list)(void), (*unlock_list)(void);
    bool is_prepared, was_tried;
} glibc;

/* ---- The replacements ---- */

static ssize_t transfer(enum file_operation operation, FILE *stream, void *bytes, ssize_t size)
{
    static struct file_region regions[] = {
        [FILE_READ] = {"read() by stdio", 0}, [FILE_WRITE] = {"write() by stdio", 0}};
    transfer_function *real = operation == FILE_READ ? glibc.read : glibc.write;
    uint32_t file = stream_call.state != STREAM_CALL_HIDDEN && perigee_core_watches_files()
                        ? perigee_core_file_of(stream->_fileno)
                        : NO_FILE;
    if (!file)
        return real(stream, bytes, size);

    const bool stands_alone = stream_call.state == STREAM_CALL_NONE;
    GUARDED_CALL call;
    perigee_core_file_begin(&call, stands_alone ? &regions[operation] : NULL);
    ssize_t moved = real(stream, bytes, size);
    perigee_core_file_end(&call);
    stream_call.kernel_ticks += call.ticks;
    /* A write that fails gives 0. */
    bool has_failed = moved < 0 || (operation == FILE_WRITE && !moved && size);
    perigee_core_file_add(&call, &(struct file_event){.file = file,
                                                      .operation = operation,
                                                      .is_call = stands_alone,
                                                      .has_failed = has_failed && stands_alone,
                                                      .is_access = !has_failed,
                                                      .bytes = has_failed ? 0 : (uint64_t)moved,
                                                      .ticks = call.ticks});
    return moved;
}

static ssize_t read_for_stream(FILE *stream, void *bytes, ssize_t size)
{
    return transfer(FILE_READ, stream, bytes, size);
}

static ssize_t write_for_stream(FILE *stream, void *bytes, ssize_t size)
{
    return transfer(FILE_WRITE, stream, bytes, size);
}

/* The C library also closes streams of its own, which no wrapper sees. */
static int close_for_stream(FILE *stream)
{
    perigee_core_forget_descriptors((unsigned)stream->_fileno, (unsigned)stream->_fileno);
    return glibc.close(stream);
}

/* exit is about to do the same, but after the profile has been written. */
static void flush_files(void)
{
    stream_call.state = STREAM_CALL_NONE;
    glibc.lock_list();
    for (FILE *stream = *glibc.all_streams; stream; stream = stream->_chain) {
        if (ftrylockfile(stream))
            continue;
        if (__fwriting(stream) && __fpending(stream) &&
            perigee_core_file_of(stream_descriptor(stream)))
            glibc.flush(stream);
        funlockfile(stream);
    }
    glibc.unlock_list();
}

/* ---- Putting them in ---- */

static bool look_up(const char *symbol, void *pointer)
{
    return (*(void **)pointer = next_definition(symbol)) != NULL;
}

void streams_prepare(void)
{
    bool has_all =
        look_up("_IO_file_jumps", &glibc.tables[0]) &&
        look_up("_IO_wfile_jumps", &glibc.tables[1]) && look_up("_IO_file_read", &glibc.read) &&
        look_up("_IO_file_write", &glibc.write) && look_up("_IO_file_close", &glibc.close) &&
        look_up("fflush_unlocked", &glibc.flush) && look_up("_IO_list_all", &glibc.all_streams) &&
        look_up("_IO_list_lock", &glibc.lock_list) &&
        look_up("_IO_list_unlock", &glibc.unlock_list);
    if (!has_all)
        glibc.tables[0] = NULL;
    STORE_RELEASE(glibc.is_prepared, true);
}

/* Whether the loader made this page read-only after relocating it. It rounds both ends down. */
static int is_protected(struct dl_phdr_info *module, size_t size, void *page)
{
    (void)size;
    const uintptr_t mask = ~((uintptr_t)getpagesize() - 1);
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO && (uintptr_t)page >= (start & mask) &&
            (uintptr_t)page < ((start + segment->p_memsz) & mask))
            return true;
    }
    return false;
}

/* The entry is found by its value, so that nothing is assumed of the table's order. */
static bool replace_entry(void **table, void *original, void *replacement)
{
    const size_t page_size = (size_t)getpagesize();
    for (void **entry = table; entry < table + TABLE_ENTRIES; entry++) {
        if (*entry != original)
            continue;
        void *page = (char *)entry - (uintptr_t)entry % page_size;
        if (mprotect(page, page_size, PROT_READ | PROT_WRITE))
            return false;
        STORE_RELEASE(*entry, replacement);
        if (dl_iterate_phdr(is_protected, page))
            mprotect(page, page_size, PROT_READ);
        return true;
    }
    return false;
}

void streams_hook(void)
{
    if (LIKELY(LOAD(glibc.was_tried)) || !LOAD_ACQUIRE(glibc.is_prepared) ||
        __atomic_exchange_n(&glibc.was_tried, true, __ATOMIC_RELAXED))
        return;
    int saved_errno = errno;
    bool is_hooked = glibc.tables[0] != NULL;
    for (size_t i = 0; is_hooked && i < COUNT_OF(glibc.tables); i++)
        is_hooked = replace_entry(glibc.tables[i], (void *)glibc.close, (void *)close_for_stream) &&
                    replace_entry(glibc.tables[i], (void *)glibc.read, (void *)read_for_stream) &&
                    replace_entry(glibc.tables[i], (void *)glibc.write, (void *)write_for_stream);
    if (is_hooked)
        perigee_core_flush_at_exit(flush_files);
    else
        perigee_core_warn("this C library does not show what stdio reads and writes: its calls are "
                          "timed, but their bytes are not measured");
    errno = saved_errno;
}
