#include "measure/probe.h"

#include "measure/describe.h"

/* Other threads may be running while a probe starts. */
static struct entry {
    const char *name;
    const struct probe *probe;
    enum probe_state state;
    bool is_withdrawn;
} entries[] = {
#define X(probe_name) {.name = #probe_name, .probe = &probe_name##_probe},
    PROBES(X)
#undef X
};

#define FOR_EACH_PROBE(entry) \
    for (struct entry *entry = entries; entry < entries + COUNT_OF(entries); entry++)

static bool is_running(const struct entry *entry)
{
    return LOAD_ACQUIRE(entry->state) == PROBE_RUNNING;
}

#define CALL_RUNNING(function, ...)                      \
    FOR_EACH_PROBE (entry)                               \
        if (entry->probe->function && is_running(entry)) \
    entry->probe->function(__VA_ARGS__)

static void record_measured(void *unused)
{
    (void)unused;
    strings_t names = {0};
    FOR_EACH_PROBE (entry)
        if (is_running(entry) && !LOAD(entry->is_withdrawn))
            strings_add(&names, entry->name);
    describe_probes(&names);
    strings_free(&names);
}

void probe_withdraw(const struct probe *probe)
{
    FOR_EACH_PROBE (entry)
        if (entry->probe == probe)
            STORE(entry->is_withdrawn, true);
    guard_memory(record_measured, NULL);
}

bool probes_want_autostart(void)
{
    FOR_EACH_PROBE (entry)
        if (entry->probe->wants_autostart && entry->probe->wants_autostart())
            return true;
    return false;
}

void probes_start(enum probe_stage stage, const struct probe_context *context)
{
    FOR_EACH_PROBE (entry)
        if (entry->probe->stage == stage)
            STORE_RELEASE(entry->state, entry->probe->start(context));
    guard_memory(record_measured, NULL);
}

bool probes_are_restartable(void)
{
    FOR_EACH_PROBE (entry)
        if (entry->state != PROBE_OFF && !entry->probe->is_restartable)
            return false;
    return true;
}

void probes_thread_start(struct thread_state *thread)
{
    CALL_RUNNING(thread_start, thread);
}

void probes_thread_end(struct thread_state *thread)
{
    for (size_t i = COUNT_OF(entries); i-- > 0;)
        if (entries[i].probe->thread_end && is_running(&entries[i]))
            entries[i].probe->thread_end(thread);
}

void probes_beat(uint64_t number)
{
    CALL_RUNNING(beat, number);
}

void probes_refresh(void)
{
    CALL_RUNNING(refresh);
}

void probes_mpi_edge(bool is_start)
{
    CALL_RUNNING(mpi_edge, is_start);
}

void probes_finish(void)
{
    CALL_RUNNING(finish);
}
