#include "memory/accounts.h"

#include "measure/wrapping.h"
#include "probes/heap/heap.h"

enum {
    /* A thread adds to the process's sum in steps of this size, so that threads seldom meet. */
    REPORTING_STEP = 64 << 10,
    /* A longer call has probably lost its CPU. */
    MOST_TIMED_TICKS = 1 << 18,
};

#define ADD(place, amount) STORE(place, (place) + (amount))
#define ADD_ATOMICALLY(place, amount) __atomic_fetch_add(&(place), amount, __ATOMIC_RELAXED)

THREAD_LOCAL struct caller caller;

static const struct heap_process *process;
static bool is_hidden;
static struct {
    int64_t bytes;
} __attribute__((aligned(64))) process_held;

static bool start_accounts(struct thread *thread, const char *hidden_by)
{
    const struct heap_process *started = perigee_core_heap_start(thread, hidden_by);
    if (started) {
        ledger_open(started->memory_limit);
        STORE_RELEASE(process, started);
    }
    return started != NULL;
}

void accounts_start(const char *hidden_by)
{
    STORE(is_hidden, hidden_by != NULL);
    perigee_core_autostart();
    struct thread *thread = perigee_core_observer();
    if (thread)
        start_accounts(thread, hidden_by);
}

/* ---- Timing ---- */

/* At random, since a fixed stride could fall in step with the program. */
uint64_t timing_draw(void)
{
    bool is_first = !caller.random;
    caller.random = (caller.random * 1664525 + 1013904223) | 1;
    caller.until_timed = (caller.random >> 16) % (2 * HEAP_TIMING_STRIDE - 1);
    return caller.heap && !is_first ? perigee_core_heap_clock() : 0;
}

uint64_t timing_since(uint64_t start)
{
    uint64_t end = perigee_core_heap_clock(), reading = perigee_core_heap_clock() - end;
    return 1 + LESSER(EXCESS(end, start + reading), MOST_TIMED_TICKS);
}

static void add_time(struct heap_account *account, uint64_t ticks)
{
    if (UNLIKELY(ticks)) {
        ADD_ATOMICALLY(account->stored.timed, 1);
        ADD_ATOMICALLY(account->stored.timed_ticks, ticks);
    }
}

/* ---- Blocks ---- */

static void change_held(struct heap_thread *heap, int64_t change)
{
    heap->unreported += change;
    if (UNLIKELY(heap->unreported > REPORTING_STEP || heap->unreported < -REPORTING_STEP)) {
        ADD_ATOMICALLY(process_held.bytes, heap->unreported);
        heap->unreported = 0;
    }
}

void note_freed(const struct block *block, uint64_t ticks)
{
    struct heap_account *account = block->account;
    /* A thread that has ended has no record, and its `heap` may be another's by now. */
    const struct image_thread *self = perigee_core_thread->stored;
    if (LIKELY(account->owner == self)) {
        ADD(account->stored.freed.blocks, 1);
        ADD(account->stored.freed.bytes, block->size);
        account->mark->held -= block->size;
    } else {
        ADD_ATOMICALLY(account->stored.freed_by_others.blocks, 1);
        ADD_ATOMICALLY(account->stored.freed_by_others.bytes, block->size);
        ADD_ATOMICALLY(account->mark->freed_by_others, block->size);
    }
    if (LIKELY(self && caller.heap))
        change_held(caller.heap, -(int64_t)block->size);
    else
        ADD_ATOMICALLY(process_held.bytes, -(int64_t)block->size);
    add_time(account, ticks);
}

void note_kept(const struct block *block)
{
    struct block replaced;
    if (UNLIKELY(!ledger_put(block, &replaced))) {
        ADD_ATOMICALLY(process->stored->unfollowed, 1);
        note_freed(block, 0);
    } else if (UNLIKELY(replaced.address)) {
        note_freed(&replaced, 0);
    }
}

static void note_rise(struct image_allocation *site, uint64_t held, uint64_t call)
{
    uint64_t now = perigee_core_heap_clock();
    if (!site->rises)
        STORE(site->first_rise_tick, now);
    if (call != site->last_rise_call || now > site->last_rise_tick + process->moment_ticks) {
        ADD(site->rises, 1);
        STORE(site->last_rise_call, call);
        STORE(site->last_rise_tick, now);
    }
    if (site->rises == 1)
        STORE(site->first_peak, held);
    STORE(site->peak, held);
}

static void raise_marks(struct heap_account *account, const struct node *node)
{
    struct image_allocation *site = &account->stored;
    uint64_t held = site->made.bytes - site->freed.bytes - LOAD(site->freed_by_others.bytes);
    if (held > site->peak)
        note_rise(site, held, node->stored.calls);

    struct heap_mark *mark = account->mark;
    held = mark->held - LOAD(mark->freed_by_others);
    if (held > mark->stored.peak)
        STORE(mark->stored.peak, held);
    int64_t in_process = LOAD(process_held.bytes) + caller.heap->unreported;
    if (in_process > (int64_t)mark->stored.heap_peak)
        STORE(mark->stored.heap_peak, (uint64_t)in_process);
}

/* NULL if what this thread allocates now is not to be counted. */
ALWAYS_INLINE struct thread *measured_thread(void)
{
    struct thread *thread = LOAD(is_hidden) ? NULL : perigee_core_observer();
    if (!thread || (!LOAD(thread->is_fast) && perigee_core_heap_is_paused()))
        return NULL;
    if (!caller.heap && (LOAD_ACQUIRE(process) || start_accounts(thread, NULL)))
        caller.heap = perigee_core_heap_thread(thread);
    return caller.heap ? thread : NULL;
}

void note_allocated(const void *pointer, size_t size, uintptr_t site, uint64_t ticks)
{
    struct request *request = &caller.request;
    if (request->site && size >= request->size && size - request->size <= request->slack) {
        site = request->site;
        size = request->size;
        request->site = 0;
    }
    struct thread *thread = measured_thread();
    if (!thread)
        return;
    struct heap_account *account =
        map_find(&caller.heap->accounts, (uintptr_t)thread->current, site);
    if (UNLIKELY(!account) && !(account = perigee_core_heap_account(thread, caller.heap, site))) {
        ADD_ATOMICALLY(process->stored->missed, 1);
        return;
    }
    if (UNLIKELY(!account->mark))
        return;
    ADD(account->stored.made.blocks, 1);
    ADD(account->stored.made.bytes, size);
    account->mark->held += size;
    change_held(caller.heap, (int64_t)size);
    add_time(account, ticks);
    note_kept(&(struct block){(uintptr_t)pointer, size, account});
    raise_marks(account, thread->current);
}
