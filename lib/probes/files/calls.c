#include "probes/files/calls.h"

#include "measure/own_thread.h"
#include "measure/probe.h"
#include "measure/process.h"
#include "measure/regions.h"
#include "measure/tree.h"
#include "measure/warn.h"
#include "measure/wrapping.h"
#include "probes/files/names.h"
#include "support/loader.h"
#include "support/modules.h"
#include "support/settings.h"

#include <pthread.h>

enum {
    MOST_USES = 1 << 15 /* past it, a node's new files are FILE_OTHER */
};

/* From a node, and a file with an operation, to struct image_file_use. */
static struct map uses;
static pthread_mutex_t uses_lock = PTHREAD_MUTEX_INITIALIZER;

/* The stack address of the thread's outermost open call, or 0. */
static THREAD_LOCAL uintptr_t open_frame;

/* ---- Whose calls they are ---- */

static bool is_in_mpi(const struct thread *thread)
{
    return thread->mpi_frame > (uintptr_t)__builtin_frame_address(0);
}

static bool is_in_mpi_io(const struct thread *thread)
{
    uint32_t number = thread->current->stored.region;
    bool is_mpi = number >= REGION_FIRST_MPI && number < REGION_FIRST_USER;
    const struct region *region = is_mpi ? region_of_mpi(number) : NULL;
    return region && text_starts_with(region->name, "MPI_File_");
}

bool perigee_core_watches_files(void)
{
    struct thread *thread = perigee_core_thread;
    if (UNLIKELY(own_file_work || is_in_setup()))
        return false;
    if (LIKELY(state_of(thread)->is_live))
        return LIKELY(!is_in_mpi(thread)) || is_in_mpi_io(thread);
    /* A thread that first shows itself during MPI_Init is MPI's. */
    return process_is_recording() && LOAD(image_header->mpi_state) != MPI_STATE_STARTING;
}

bool perigee_core_is_own_process(void)
{
    return process_is_recording();
}

/* ---- Timing ---- */

static uint32_t number_of(struct thread *thread, struct file_region *region)
{
    if (UNLIKELY(!LOAD(region->number)))
        STORE(region->number, perigee_core_region(thread, REGION_KIND_IO, region->name, "I/O"));
    return LOAD(region->number);
}

uintptr_t file_call_frame(void)
{
    return open_frame;
}

void file_calls_abandon(struct thread *core)
{
    struct thread_state *thread = state_of(core);
    for (const struct region *region; (region = region_numbered(tree_innermost(thread))) &&
                                      LOAD(region->kind) == REGION_KIND_IO;)
        tree_leave(thread, region->number);
    open_frame = 0;
}

void perigee_core_file_begin(struct file_call *call, struct file_region *region)
{
    struct thread *thread = perigee_core_observer();
    *call = (struct file_call){.thread = thread};
    if (!thread || UNLIKELY(is_in_mpi(thread) || (!LOAD(thread->is_fast) && is_paused())))
        return;
    if (region) {
        /* The last was left in some way that was not seen, such as setcontext. */
        if (UNLIKELY(open_frame && (uintptr_t)call >= open_frame))
            file_calls_abandon(thread);
        const struct node *outer = thread->current;
        call->region = number_of(thread, region);
        open_frame = open_frame ? open_frame : (uintptr_t)call;
        perigee_core_begin(thread, call->region);
        call->has_own_node = thread->current != outer && thread->current->key == call->region;
    }
    struct node *node = call->node = thread->current;
    /* A node keeps the time, so that the clock need not be read again. */
    call->start = LIKELY(call->has_own_node) ? (uint64_t)node->stored.ticks + node->stored.entered
                                             : thread_ticks(state_of(thread));
    call->is_open = true;
}

void perigee_core_file_end(struct file_call *call)
{
    struct thread *thread = call->thread;
    if (!call->is_open)
        return;
    call->is_open = false;
    if (UNLIKELY(!state_of(thread)->is_live)) { /* a signal handler has forked */
        call->thread = NULL;
        return;
    }
    /* A handler on another stack may have taken it for one that longjmp left. */
    if (LIKELY(call->has_own_node) ? call->node->stored.ticks < 0
                                   : tree_innermost(state_of(thread)) == call->region)
        perigee_core_end(thread, call->region);
    open_frame = open_frame == (uintptr_t)call ? 0 : open_frame;
    uint64_t end = LIKELY(call->has_own_node) ? (uint64_t)GREATER(call->node->stored.ticks, 0)
                                              : thread_ticks(state_of(thread));
    call->ticks = EXCESS(end, call->start);
}

/* ---- Counting ---- */

static uint64_t key_of(const struct image_file_use *use)
{
    return use->file << 4 | use->operation << 1 | use->in_mpi_window;
}

static struct image_file_use *create_use(const struct file_call *call,
                                         const struct image_file_use *wanted, enum urgency urgency)
{
    struct cursor *cursor = &state_of(call->thread)->cursor;
    struct image_file_use *use = record_create(cursor, IMAGE_FILE_USE, sizeof *use, urgency);
    if (!use)
        return NULL;
    use->node = call->node->stored.number;
    use->file = wanted->file;
    use->operation = wanted->operation;
    use->in_mpi_window = wanted->in_mpi_window;
    record_publish(cursor, use);
    pthread_mutex_lock(&uses_lock);
    perigee_core_map_add(&uses, (uintptr_t)call->node, key_of(use), use);
    pthread_mutex_unlock(&uses_lock);
    return use;
}

static NEVER_INLINE struct image_file_use *add_use(const struct file_call *call, uint32_t file,
                                                   enum file_operation operation, bool in_window)
{
    static size_t count;
    struct image_file_use wanted = {
        .file = file, .operation = operation, .in_mpi_window = in_window};
    struct setup setup;
    setup_begin(&setup, state_of(call->thread));
    struct image_file_use *use = __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED) < MOST_USES
                                     ? create_use(call, &wanted, WITHIN_LIMIT)
                                     : NULL;
    if (!use && (wanted.file = file_other())) {
        use = map_find(&uses, (uintptr_t)call->node, key_of(&wanted));
        use = use ? use : create_use(call, &wanted, FROM_RESERVE);
    }
    setup_end(&setup);
    return use;
}

/* In one step, since a signal handler may be about to write to the same file. */
#define ADD(place, amount) __atomic_fetch_add(&(place), amount, __ATOMIC_RELAXED)

void perigee_core_file_add(const struct file_call *call, const struct file_event *event)
{
    if (!call->thread || event->file == NO_FILE)
        return;
    if (event->bytes) {
        struct image_file_name *file = file_numbered(event->file);
        uint16_t *mark = event->operation == FILE_READ ? &file->was_read : &file->was_written;
        if (!LOAD(*mark))
            STORE(*mark, true);
    }
    if (!call->node)
        return;
    const bool in_window = LOAD(image_header->mpi_state) == MPI_STATE_RUNNING;
    struct image_file_use *use = map_find(
        &uses, (uintptr_t)call->node,
        key_of(&(struct image_file_use){
            .file = event->file, .operation = event->operation, .in_mpi_window = in_window}));
    if (UNLIKELY(!use) && !(use = add_use(call, event->file, event->operation, in_window)))
        return;
    struct file_figures *figures = &use->figures;
    STORE(figures->ticks, figures->ticks + event->ticks);
    STORE(figures->calls, figures->calls + event->is_call);
    STORE(figures->failures, figures->failures + event->has_failed);
    if (event->is_access) {
        enum access_class size_class = access_class_of(event->bytes);
        ADD(figures->bytes, event->bytes);
        ADD(figures->accesses[size_class], 1);
        if (size_class <= LAST_SMALL_ACCESS)
            STORE(figures->small_ticks, figures->small_ticks + event->ticks);
    }
}

/* ---- Exit ---- */

static void (*flush_streams)(void);

void perigee_core_flush_at_exit(void (*flush)(void))
{
    STORE(flush_streams, flush);
}

static void on_exit_before_profile(int status, void *unused)
{
    (void)status, (void)unused;
    if (perigee_core_watches_files())
        LOAD(flush_streams)();
    own_file_work++;
}

/* With a priority it runs after the destructor in process.c, and so its handler runs before. */
__attribute__((destructor(101))) static void on_unload(void)
{
    if (LOAD(flush_streams))
        on_exit(on_exit_before_profile, NULL);
}

/* ---- The probe ---- */

static enum probe_state start(const struct probe_context *context)
{
    (void)context;
    if (library_is_loaded("libperigee-io.so*"))
        return PROBE_RUNNING;
    if (setting_is_on(SETTING_IO))
        warn("file I/O is not measured: use `perigee run`, or preload libperigee-io.so");
    return PROBE_OFF;
}

const struct probe files_probe = {.start = start};
