#include "probes/heap/heap.h"

#include "measure/probe.h"
#include "measure/sites.h"
#include "measure/thread.h"
#include "measure/warn.h"
#include "support/loader.h"
#include "support/modules.h"
#include "support/settings.h"

#include <pthread.h>
#include <stdio.h>

enum {
    MOST_ACCOUNTS = 1 << 16, /* with a call site, in one thread */
    MOMENT_SHIFT = 23        /* 8 ms of nanoseconds, and a few of a cycle counter's ticks */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct heap_process process;
static struct map heaps_by_state;

const struct heap_process *perigee_core_heap_start(struct thread *thread, const char *hidden_by)
{
    struct setup setup;
    setup_begin(&setup, state_of(thread));
    struct cursor *cursor = arena_lock_shared();
    if (!process.stored) {
        process =
            (struct heap_process){record_create(cursor, (enum image_record_type)IMAGE_HEAP,
                                                sizeof *process.stored, FROM_RESERVE),
                                  setting_size(SETTING_MAX_MEMORY), UINT64_C(1) << MOMENT_SHIFT};
        if (process.stored)
            record_publish(cursor, process.stored);
    }
    struct image_heap *stored = process.stored;
    if (stored && hidden_by)
        snprintf(stored->hidden_by, sizeof stored->hidden_by, "%s", hidden_by);
    arena_unlock_shared();
    if (hidden_by) {
        warn("allocations are not measured: the malloc of %.200s comes before Perigee's",
             hidden_by);
        probe_withdraw(&heap_probe);
    }
    setup_end(&setup);
    return stored ? &process : NULL;
}

struct heap_thread *perigee_core_heap_thread(struct thread *thread)
{
    struct setup setup;
    setup_begin(&setup, state_of(thread));
    pthread_mutex_lock(&lock);
    struct heap_thread *heap = map_find(&heaps_by_state, (uintptr_t)thread, 0);
    if (heap) {
        perigee_core_map_clear(&heap->accounts);
        perigee_core_map_clear(&heap->marks);
    } else if ((heap = perigee_core_allocate(sizeof *heap))) {
        perigee_core_map_add(&heaps_by_state, (uintptr_t)thread, 0, heap);
    }
    pthread_mutex_unlock(&lock);
    setup_end(&setup);
    return heap;
}

static struct heap_mark *mark_of(struct thread_state *thread, struct heap_thread *heap)
{
    const struct node *node = thread->core.current;
    struct heap_mark *mark = map_find(&heap->marks, (uintptr_t)node, 0);
    if (mark)
        return mark;
    mark = record_create(&thread->cursor, (enum image_record_type)IMAGE_HEAP_MARK, sizeof *mark,
                         FROM_RESERVE);
    if (!mark || !perigee_core_map_add(&heap->marks, (uintptr_t)node, 0, mark))
        return NULL;
    mark->stored.node = node->stored.number;
    record_publish(&thread->cursor, mark);
    return mark;
}

static bool is_own_code(uintptr_t site)
{
    struct module module;
    return module_at(site, &module) && text_starts_with(base_name(module.path), "libperigee");
}

static struct heap_account *create_account(struct thread_state *thread, struct heap_thread *heap,
                                           uintptr_t site)
{
    struct heap_mark *mark = mark_of(thread, heap);
    struct heap_account *account =
        mark ? record_create(&thread->cursor, (enum image_record_type)IMAGE_ALLOCATION,
                             sizeof *account, site ? WITHIN_LIMIT : FROM_RESERVE)
             : NULL;
    if (!account)
        return NULL;
    account->mark = mark;
    account->owner = thread->core.stored;
    account->stored.node = thread->core.current->stored.number;
    account->stored.module = site ? site_locate(site, &account->stored.address) : 0;
    record_publish(&thread->cursor, account);
    return account;
}

static struct heap_account *add_account(struct thread *thread, struct heap_thread *heap,
                                        uintptr_t site)
{
    static struct heap_account of_own_code;
    struct setup setup;
    setup_begin(&setup, state_of(thread));
    struct heap_account *account =
        is_own_code(site) ? &of_own_code : create_account(state_of(thread), heap, site);
    if (account &&
        !perigee_core_map_add(&heap->accounts, (uintptr_t)thread->current, site, account))
        account = NULL;
    setup_end(&setup);
    return account;
}

struct heap_account *perigee_core_heap_account(struct thread *thread, struct heap_thread *heap,
                                               uintptr_t site)
{
    struct heap_account *account = NULL;
    if (!heap->is_full && heap->accounts.count < MOST_ACCOUNTS) {
        account = add_account(thread, heap, site);
        heap->is_full = !account;
    }
    account = account ? account : map_find(&heap->accounts, (uintptr_t)thread->current, 0);
    /* Once the reserve is gone too, no call need pay for finding that out again. */
    if (!account && !LOAD(process.stored->missed))
        account = add_account(thread, heap, 0);
    return account;
}

bool perigee_core_heap_is_paused(void)
{
    return is_paused();
}

uint64_t perigee_core_heap_clock(void)
{
    return clock_ticks();
}

/* ---- The probe ---- */

static enum probe_state start(const struct probe_context *context)
{
    (void)context;
    if (library_is_loaded("libperigee-memory.so*"))
        return PROBE_RUNNING;
    if (setting_is_on(SETTING_MEMORY))
        warn("allocations are not measured: use `perigee run`, or preload libperigee-memory.so");
    return PROBE_OFF;
}

const struct probe heap_probe = {.start = start};
