/* TAU's events, and its samples of memory, which are events too. */
#include "bindings/tau_registry.h"
#include "measure/events.h"
#include "support/files.h"

#include <malloc.h>
#include <sys/resource.h>

void *perigee_tau_event(const char *name)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_tau_event, NULL, name);
    void *handle = handle_of(look_up(thread, name, NULL));
    struct tau_entry *event = tau_entry_of(thread, handle);
    if (event && !LOAD(event->is_event))
        STORE(event->is_event, true);
    return handle;
}

void perigee_tau_trigger(void *event, double value, int has_context)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_tau_trigger, (void)0, event, value, has_context);
    const struct tau_entry *entry = tau_entry_of(thread, event);
    if (entry)
        event_add(thread, handle_region(event),
                  has_context && !LOAD(entry->has_no_context) ? CONTEXT_EVENT : ATOMIC_EVENT,
                  value);
}

void perigee_tau_switch_context(void *event, int is_on)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_tau_switch_context, (void)0, event, is_on);
    struct tau_entry *entry = tau_entry_of(thread, event);
    if (entry)
        STORE(entry->has_no_context, !is_on);
}

void perigee_tau_parameter(long value, const char *key)
{
    static bool has_warned;
    if (!LOAD(has_warned) && !__atomic_exchange_n(&has_warned, true, __ATOMIC_RELAXED))
        perigee_tau_decline(
            "TAU_PROFILE_PARAM1L",
            "the values are kept as a context event, and time is not split by them");
    perigee_tau_trigger(perigee_tau_event(key), (double)value, true);
}

/* ---- Memory ---- */

static bool is_heap_off, is_headroom_off;

/* In KiB, and negative if unknown. */
struct memory {
    int64_t resident, peak, headroom;
};

static int64_t field_of(const char *text, const char *label)
{
    const char *at = text ? strstr(text, label) : NULL;
    return at ? strtoll(at + strlen(label), NULL, 10) : -1;
}

static void read_memory(void *argument)
{
    struct memory *memory = argument;
    AUTO_FREE char *status = file_text("/proc/thread-self/status");
    AUTO_FREE char *node = file_text("/proc/meminfo");
    memory->resident = field_of(status, "\nVmRSS:");
    memory->peak = field_of(status, "\nVmHWM:");
    memory->headroom = field_of(node, "\nMemAvailable:");
    int64_t mapped = field_of(status, "\nVmSize:");
    struct rlimit limit;
    if (mapped >= 0 && getrlimit(RLIMIT_AS, &limit) == 0)
        memory->headroom =
            LESSER(memory->headroom, EXCESS((int64_t)(limit.rlim_cur / 1024), mapped));
}

static int64_t heap_kib(void)
{
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 heap = mallinfo2();
    return (int64_t)((heap.uordblks + heap.hblkhd) / 1024);
#else
    struct mallinfo heap = mallinfo();
    return ((int64_t)(unsigned)heap.uordblks + (unsigned)heap.hblkhd) / 1024;
#endif
}

static void add_sample(const char *name, int64_t value, bool has_context)
{
    if (value >= 0)
        perigee_tau_trigger(perigee_tau_event(name), (double)value, has_context);
    else
        perigee_tau_decline(name, "/proc does not give it");
}

void perigee_tau_sample_memory(enum perigee_tau_memory which)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_tau_sample_memory, (void)0, which);
    if (which == PERIGEE_TAU_HEADROOM ? LOAD(is_headroom_off) : LOAD(is_heap_off))
        return;
    struct memory memory = {-1, -1, -1};
    struct setup setup;
    setup_begin(&setup, thread);
    int64_t heap = which == PERIGEE_TAU_HEAP ? heap_kib() : 0;
    if (which != PERIGEE_TAU_HEAP)
        guard_memory(read_memory, &memory);
    setup_end(&setup);

    if (which == PERIGEE_TAU_HEAP) {
        add_sample("Heap Memory Used (KB)", heap, false);
    } else if (which == PERIGEE_TAU_FOOTPRINT) {
        add_sample("Memory Footprint (VmRSS) (KB)", memory.resident, true);
        add_sample("Peak Memory Usage Resident Set Size (VmHWM) (KB)", memory.peak, true);
    } else {
        add_sample("Memory Headroom Left (MB)", memory.headroom >> 10, true);
    }
}

void perigee_tau_track_memory(enum perigee_tau_memory which)
{
    perigee_tau_decline(which == PERIGEE_TAU_HEAP        ? "TAU_TRACK_MEMORY"
                        : which == PERIGEE_TAU_FOOTPRINT ? "TAU_TRACK_MEMORY_FOOTPRINT"
                                                         : "TAU_TRACK_MEMORY_HEADROOM",
                        "it takes one sample, and the timeline follows resident memory");
    perigee_tau_sample_memory(which);
}

void perigee_tau_switch_memory(enum perigee_tau_memory which, int is_on)
{
    if (thread_attach())
        STORE(*(which == PERIGEE_TAU_HEADROOM ? &is_headroom_off : &is_heap_off), !is_on);
    else
        FORWARD(perigee_tau_switch_memory, (void)0, which, is_on);
}
