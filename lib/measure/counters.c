#include "measure/counters.h"

#include "measure/thread.h"
#include "measure/warn.h"
#include "support/loader.h"
#include "support/modules.h"
#include "support/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

_Static_assert(MOST_COUNTERS == IMAGE_MOST_COUNTERS, "a group can hold every counter");

static struct {
    struct counter list[MOST_COUNTERS];
    uint32_t count;
    bool is_multiplexed;
    /* One bit for each counter */
    uint64_t usable, was_started, was_read;
    bool has_broken_down;
    pthread_mutex_t lock; /* for opening and closing */
} counters = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* ---- The list ---- */

const char *counter_name(uint32_t number)
{
    return number < counters.count ? counters.list[number].name : NULL;
}

static void refuse(const char *name, const char *reason)
{
    warn("counter %s is not measured: %s", name, reason);
}

static void list_counters(void *unused)
{
    (void)unused;
    strings_t names = text_split(setting_text(SETTING_COUNTERS), ","), distinct = {0};
    FOR_EACH (name, names)
        strings_add_once(&distinct, *name);
    counters.is_multiplexed = setting_is_on(SETTING_MULTIPLEX);
    FOR_EACH (name, distinct) {
        if (counters.count == IMAGE_MOST_COUNTERS) {
            warn("counter %s is not measured: the limit is %d counters", *name,
                 IMAGE_MOST_COUNTERS);
            continue;
        }
        arena_add_text(IMAGE_COUNTER, counters.count, false, *name, strlen(*name), "");
        counters.list[counters.count++].name = text_copy(*name);
    }
    strings_free(&distinct);
    strings_free(&names);
}

void counters_prepare(void)
{
    struct error error;
    guard_memory(list_counters, NULL);
    /* A static program has been told already. */
    if (counters.count == 0 || executable_is_static())
        return;
    /* A copy that is linked in, or has another name, would capture the calls of Perigee's. */
    if (library_is_loaded("libpapi.so*") || symbol_in_program("PAPI_library_init")) {
        warn("counters are not measured: the program uses PAPI itself, and Perigee gives way");
        return;
    }
    if (!papi_load(counters.is_multiplexed, &error)) {
        warn("counters are not measured: %s", error.text);
        return;
    }
    for (uint32_t i = 0; i < counters.count; i++) {
        if (counter_find(counters.list[i].name, &counters.list[i], &error))
            counters.usable |= UINT64_C(1) << i;
        else
            refuse(counters.list[i].name, error.text);
    }
}

/* ---- PAPI's descriptors ---- */

/* PAPI takes the lowest free descriptors. A program that closes all it does not know would get
 * those numbers for its own files, and PAPI would read them. So the low ones are held meanwhile. */
enum {
    HIGH_DESCRIPTOR = 512
};

struct held_descriptors {
    int16_t numbers[HIGH_DESCRIPTOR];
    size_t count;
    int floor;
};

static void hold_low_descriptors(struct held_descriptors *held)
{
    struct rlimit limit;
    held->count = 0;
    held->floor =
        getrlimit(RLIMIT_NOFILE, &limit) ? 0 : (int)LESSER(limit.rlim_cur / 2, HIGH_DESCRIPTOR);
    int number = open("/", O_PATH | O_CLOEXEC);
    for (; number >= 0 && number < held->floor; number = fcntl(number, F_DUPFD_CLOEXEC, 0))
        held->numbers[held->count++] = (int16_t)number;
    if (number >= 0)
        close(number);
    held->floor = GREATER(number, held->floor);
}

static void close_on_exec_if_counter(int number)
{
    static const char wanted[] = "anon_inode:[perf_event]";
    char path[48], target[sizeof wanted] = "";
    snprintf(path, sizeof path, "/proc/thread-self/fd/%d", number);
    if (readlink(path, target, sizeof target - 1) > 0 && text_equal(target, wanted))
        fcntl(number, F_SETFD, FD_CLOEXEC);
}

static void release_low_descriptors(const struct held_descriptors *held)
{
    for (int number = held->floor, flags; (flags = fcntl(number, F_GETFD)) >= 0; number++)
        if (!(flags & FD_CLOEXEC))
            close_on_exec_if_counter(number);
    for (size_t i = 0; i < held->count; i++)
        close(held->numbers[i]);
}

/* ---- A thread's counters ---- */

static void note_start(const struct counter_group *group)
{
    for (uint32_t i = 0; i < group->count; i++) {
        uint32_t c = group->counters[i];
        const char *name = counters.list[c].name;
        if (group->is_estimated && !(counters.was_started >> c & 1))
            arena_add_text(IMAGE_COUNTER, c, true, name, strlen(name), "");
        STORE(counters.was_started, counters.was_started | UINT64_C(1) << c);
    }
}

void counters_start(struct thread_state *thread)
{
    struct thread_counters *own = &thread->counters;
    if (!counters.usable || LOAD(counters.has_broken_down) || own->group_count)
        return;
    *own = (struct thread_counters){.errno_place = &errno};
    struct held_descriptors held;
    pthread_mutex_lock(&counters.lock);
    hold_low_descriptors(&held);
    struct counter_request request = {counters.list, counters.usable, counters.is_multiplexed,
                                      refuse};
    own->group_count = counter_groups_start(&request, own->groups);
    for (uint32_t g = 0; g < own->group_count; g++)
        note_start(&own->groups[g]);
    release_low_descriptors(&held);
    pthread_mutex_unlock(&counters.lock);

    counters_add_node(thread, thread->root);
    counters_add_node(thread, thread->last_resort);
    own->is_suspended = true;
    counters_resume(thread);
}

void counters_stop(struct thread_state *thread)
{
    struct thread_counters *own = &thread->counters;
    if (!counters.usable || LOAD(counters.has_broken_down)) {
        own->group_count = 0;
        return;
    }
    pthread_mutex_lock(&counters.lock);
    while (own->group_count)
        counter_group_close(&own->groups[--own->group_count]);
    papi_forget_thread();
    pthread_mutex_unlock(&counters.lock);
}

void counters_add_node(struct thread_state *thread, struct node *node)
{
    if (!thread->counters.group_count)
        return;
    struct image_counts *counts =
        record_create(&thread->cursor, IMAGE_COUNTS,
                      sizeof *counts + counters.count * sizeof *counts->counters, FROM_RESERVE);
    if (counts) {
        counts->node = node->stored.number;
        counts->counter_count = counters.count;
        record_publish(&thread->cursor, counts);
    } else {
        /* A node without counts would pass for one that counted nothing. */
        thread->counters.group_count = 0;
        STORE(thread->core.stored->counted, 0);
    }
    node->counts = counts;
}

/* The descriptors may be the program's by now, so they are neither read again nor closed. */
static void break_down(struct thread_state *thread)
{
    STORE(counters.has_broken_down, true);
    STORE(thread->core.stored->counted, 0);
    thread->counters.group_count = 0;
}

/* Inline, because a system call empties the CPU's stack of return addresses, and each frame that is
 * open across one then costs a mispredicted return. */
ALWAYS_INLINE void update_totals(struct thread_state *thread)
{
    struct thread_counters *own = &thread->counters;
    uint64_t was_read = 0;
    for (uint32_t g = 0; g < own->group_count; g++) {
        const struct counter_group *group = &own->groups[g];
        long long readings[IMAGE_MOST_COUNTERS];
        int saved_errno = *own->errno_place;
        if (UNLIKELY(LOAD(counters.has_broken_down) || !counter_group_read(group, readings))) {
            break_down(thread);
            errno = saved_errno;
            return;
        }
        for (uint32_t i = 0; i < group->count; i++) {
            uint32_t c = group->counters[i];
            /* A software-defined event reads -1 until the program registers it, and an estimate
             * may fall a little. */
            was_read |= (uint64_t)(readings[i] >= 0) << c;
            if (readings[i] <= (long long)own->raw[c])
                continue;
            own->values[c] += own->is_suspended ? 0 : (uint64_t)readings[i] - own->raw[c];
            own->raw[c] = (uint64_t)readings[i];
            STORE(thread->root->counts->counters[c].total, own->values[c]);
        }
    }
    if (UNLIKELY(was_read & ~thread->core.stored->counted)) {
        STORE(thread->core.stored->counted, thread->core.stored->counted | was_read);
        __atomic_fetch_or(&counters.was_read, was_read, __ATOMIC_RELAXED);
    }
}

void counters_read(struct thread_state *thread)
{
    update_totals(thread);
}

void counters_enter(struct thread_state *thread, struct node *node)
{
    node_begin(&thread->core, node);
    update_totals(thread);
    for (uint32_t c = 0; c < counters.count; c++)
        STORE(node->counts->counters[c].at_entry, thread->counters.values[c]);
    node_start_clock(node, thread_ticks(thread));
}

uint64_t counters_leave(struct thread_state *thread, struct node *node)
{
    uint64_t ticks = node_stop_clock(node, thread_ticks(thread));
    update_totals(thread);
    for (uint32_t c = 0; c < counters.count; c++) {
        uint64_t added = thread->counters.values[c] - node->counts->counters[c].at_entry;
        STORE(node->counts->counters[c].total, node->counts->counters[c].total + added);
    }
    node_end(&thread->core, node);
    return ticks;
}

void counters_suspend(struct thread_state *thread)
{
    counters_read(thread);
    thread->counters.is_suspended = true;
}

void counters_resume(struct thread_state *thread)
{
    counters_read(thread);
    thread->counters.is_suspended = false;
}

void counters_warn(void)
{
    if (LOAD(counters.has_broken_down)) {
        warn("counters are not measured: they could no longer be read, perhaps because the "
             "program closed their descriptors");
        return;
    }
    for (uint32_t i = 0; i < counters.count; i++)
        if ((LOAD(counters.was_started) & ~LOAD(counters.was_read)) >> i & 1)
            refuse(counters.list[i].name,
                   "it never gave a value; a software-defined event must be registered");
}
