/* TAU's timers: making them, their attributes, and the keys that they are filed under. */
#include "bindings/tau_registry.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map entries, timers_by_key, thread_counts;

void tau_change_begin(struct setup *setup, struct thread_state *thread)
{
    setup_begin(setup, thread);
    pthread_mutex_lock(&lock);
}

void tau_change_end(struct setup *setup)
{
    pthread_mutex_unlock(&lock);
    setup_end(setup);
}

/* The record under a key, which begins as a copy of `first`. NULL if there is no memory. */
static void *record_in(struct thread_state *thread, struct map *map, uint64_t key, uint64_t owner,
                       const void *first, size_t size)
{
    void *record = map_find(map, key, owner);
    if (LIKELY(record))
        return record;
    struct setup setup;
    tau_change_begin(&setup, thread);
    if (!(record = map_find(map, key, owner)) && (record = perigee_core_allocate(size)) &&
        !perigee_core_map_add(map, key, owner, memcpy(record, first, size)))
        record = NULL;
    tau_change_end(&setup);
    return record;
}

struct tau_entry *tau_entry_numbered(uint32_t region)
{
    return map_find(&entries, region, 0);
}

struct tau_entry *tau_entry_of(struct thread_state *thread, const void *handle)
{
    uint32_t number = handle_region(handle);
    struct tau_entry *entry = tau_entry_numbered(number);
    if (LIKELY(entry) || number == REGION_NONE || number == REGION_OTHER)
        return entry;
    struct region *region = region_numbered(number);
    if (!region) {
        warn_of_misuse(thread, "a TAU handle was never created");
        return NULL;
    }
    struct tau_entry first = {
        .region = region, .name = region->name, .type = "", .mask = TAU_DEFAULT};
    return record_in(thread, &entries, number, 0, &first, sizeof first);
}

int64_t *tau_thread_count(struct thread_state *thread, uint64_t key)
{
    /* Kept by state, which a new thread takes over from one that has ended. */
    struct {
        uint32_t thread;
        int64_t value;
    } first = {thread->cursor.thread, 0}, *count;
    count = record_in(thread, &thread_counts, key, (uintptr_t)thread, &first, sizeof first);
    if (count && count->thread != first.thread)
        *count = first;
    return count ? &count->value : NULL;
}

/* ---- Names. These two are for within a change. ---- */

static void keep_text(const char **place, const char *text)
{
    char *copy = text && !text_equal(text, *place) ? perigee_core_allocate(strlen(text) + 1) : NULL;
    if (copy)
        STORE_RELEASE(*place, memcpy(copy, text, strlen(text) + 1));
}

static void relabel(const struct tau_entry *timer)
{
    static struct scratch scratch;
    char *label = scratch_reserve(&scratch, strlen(timer->name) + strlen(timer->type) + 2);
    if (!label)
        return;
    stpcpy(stpcpy(stpcpy(label, timer->name), *timer->type ? " " : ""), timer->type);
    region_restate(timer->region, label, NULL);
}

/* ---- Making timers ---- */

void *perigee_tau_timer(const char *name, const char *type, TauGroup_t mask, const char *group)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_tau_timer, NULL, name, type, mask, group);
    void *handle = handle_of(look_up(thread, name, group));
    struct tau_entry *timer = tau_entry_of(thread, handle);
    if (!timer || LIKELY(LOAD_ACQUIRE(timer->is_timer)))
        return handle;

    struct setup setup;
    tau_change_begin(&setup, thread);
    if (!timer->is_timer) {
        keep_text(&timer->type, type);
        relabel(timer);
        STORE(timer->mask, mask);
        tau_apply_mask(timer);
        STORE_RELEASE(timer->is_timer, true);
    }
    tau_change_end(&setup);
    return handle;
}

void *perigee_tau_as_phase(void *timer)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_tau_as_phase, NULL, timer);
    const struct region *region = region_numbered(handle_region(timer));
    if (region && LOAD(region->kind) != REGION_KIND_PHASE)
        look_up_phase(thread, region->name, NULL);
    return timer;
}

void *perigee_tau_iteration(void *timer, int iteration)
{
    uintptr_t number = (uintptr_t)(uint32_t)iteration << 32;
    return timer ? (void *)(number | HANDLE_IS_ITERATION | handle_region(timer)) : NULL;
}

/* ---- Attributes ---- */

void perigee_tau_set_text(void *timer, enum perigee_tau_attribute which, const char *text)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_tau_set_text, (void)0, timer, which, text);
    if (!timer || !text || (which == PERIGEE_TAU_NAME && !*text))
        return warn_of_misuse(thread, "a change to a TAU timer or event lacks its handle or text");
    struct tau_entry *entry = tau_entry_of(thread, timer);
    if (!entry)
        return;
    struct setup setup;
    tau_change_begin(&setup, thread);
    if (which == PERIGEE_TAU_GROUP_NAME) {
        region_restate(entry->region, NULL, text);
    } else {
        keep_text(which == PERIGEE_TAU_NAME ? &entry->name : &entry->type, text);
        relabel(entry);
    }
    tau_change_end(&setup);
}

const char *perigee_tau_text(void *timer, enum perigee_tau_attribute which)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_tau_text, "", timer, which);
    const struct tau_entry *entry = tau_entry_of(thread, timer);
    if (!entry)
        return "";
    if (which == PERIGEE_TAU_GROUP_NAME)
        return LOAD_ACQUIRE(entry->region->group);
    return which == PERIGEE_TAU_NAME ? LOAD_ACQUIRE(entry->name) : LOAD_ACQUIRE(entry->type);
}

void perigee_tau_set_mask(void *timer, TauGroup_t mask)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_tau_set_mask, (void)0, timer, mask);
    struct tau_entry *entry = tau_entry_of(thread, timer);
    if (!entry)
        return;
    struct setup setup;
    tau_change_begin(&setup, thread);
    STORE(entry->mask, mask);
    tau_apply_mask(entry);
    tau_change_end(&setup);
}

TauGroup_t perigee_tau_mask(void *timer)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_tau_mask, TAU_DISABLE, timer);
    const struct tau_entry *entry = tau_entry_of(thread, timer);
    return entry ? LOAD(entry->mask) : TAU_DISABLE;
}

/* ---- Keys ---- */

void perigee_tau_map(const char *name, const char *type, TauGroup_t key, const char *group)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_tau_map, (void)0, name, type, key, group);
    void *timer = perigee_tau_timer(name, type, key, group);
    void **place = record_in(thread, &timers_by_key, key, 0, &timer, sizeof timer);
    if (place)
        STORE_RELEASE(*place, timer);
}

void *perigee_tau_mapped(TauGroup_t key)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_tau_mapped, NULL, key);
    void **place = map_find(&timers_by_key, key, 0);
    if (!place)
        warn_of_misuse(thread, "TAU_MAPPING_LINK names a key that has no timer");
    return place ? LOAD_ACQUIRE(*place) : NULL;
}
