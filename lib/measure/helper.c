#include "measure/helper.h"

#include "measure/own_thread.h"
#include "measure/probe.h"
#include "measure/process.h"
#include "measure/thread.h"
#include "measure/wrapping.h"
#include "support/sanitizers.h"
#include "support/settings.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIRST_COPY_NS NS_PER_SECOND
#define LONGEST_COPY_INTERVAL_NS (30 * NS_PER_SECOND)
/* How long an exit waits for a helper that gets nothing done. */
#define PATIENCE_NS (3 * NS_PER_SECOND)
#define PATIENCE_IF_UNSAVED_NS (60 * NS_PER_SECOND)

static struct {
    pthread_mutex_t lock;
    pthread_cond_t change;
    pthread_t thread;
    pid_t id;
    clockid_t cpu_clock;
    sigset_t program_mask;
    bool is_wanted, is_running, has_task, is_done;
    struct finish task; /* with no placement, the task is to leave */
} helper = {.lock = PTHREAD_MUTEX_INITIALIZER};

void helper_stamp(void)
{
    static bool is_stamping;
    if (__atomic_exchange_n(&is_stamping, true, __ATOMIC_ACQUIRE))
        return;
    uint64_t next = image_header->latest_heartbeat + 1;
    image_header->heartbeats[next % 2] = stamp_of(instant_now());
    STORE_RELEASE(image_header->latest_heartbeat, next);
    STORE_RELEASE(is_stamping, false);
}

/* ---- The thread ---- */

/* After main has called pthread_exit, the process ends only when its last thread does. The first
 * thread is then a zombie, with no /proc/self/exe, which still counts among the tasks. */
static bool is_last_thread(void)
{
    enum {
        DOTS = 2,
        ZOMBIE_AND_HELPER = 2
    };
    char ignored;
    struct stat tasks;
    return readlink("/proc/self/exe", &ignored, 1) < 0 && errno == ENOENT &&
           stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink <= DOTS + ZOMBIE_AND_HELPER;
}

static bool wait_for(const bool *flag, int64_t ns)
{
    struct timespec deadline = timespec_from_ns(clock_ns(CLOCK_MONOTONIC) + ns);
    pthread_mutex_lock(&helper.lock);
    while (!*flag && pthread_cond_timedwait(&helper.change, &helper.lock, &deadline) == 0)
        continue;
    bool is_set = *flag;
    pthread_mutex_unlock(&helper.lock);
    return is_set;
}

static void announce(bool *flag)
{
    pthread_mutex_lock(&helper.lock);
    *flag = true;
    pthread_cond_broadcast(&helper.change);
    pthread_mutex_unlock(&helper.lock);
}

static void refresh_and_copy(void)
{
    probes_refresh();
    arena_copy();
}

/* The pause lets an rm -r come to its end. */
static bool restore_if_unlinked(void)
{
    return arena_is_unlinked() && !wait_for(&helper.has_task, HEARTBEAT_NS) &&
           run_with_own_descriptors(process_restore_run);
}

static void *run_helper(void *unused)
{
    perigee_core_ignore_thread();
    sanitizers_suspend();
    helper.id = (pid_t)syscall(SYS_gettid);
    int64_t interval_ns = FIRST_COPY_NS, next_copy_ns = clock_ns(CLOCK_MONOTONIC) + interval_ns;
    for (uint64_t beat = 1; !wait_for(&helper.has_task, HEARTBEAT_NS); beat++) {
        struct setup setup;
        setup_begin(&setup, NULL);
        helper_stamp();
        probes_beat(beat);
        int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
        const bool is_due = now_ns + HEARTBEAT_NS / 2 >= next_copy_ns;
        /* A file server is asked no more often than it is written to. */
        const bool was_restored = (is_due || !arena_is_copied()) && restore_if_unlinked();
        if (is_due || was_restored) {
            interval_ns = LESSER(2 * interval_ns, LONGEST_COPY_INTERVAL_NS);
            next_copy_ns = now_ns + interval_ns;
            if (arena_is_copied())
                STORE(image_header->heartbeat_interval_ns, (uint64_t)interval_ns);
            if (!run_with_own_descriptors(refresh_and_copy))
                arena_copy();
        }
        setup_end(&setup);
        if (is_last_thread()) {
            /* The C library now runs the program's exit handlers on this thread. */
            STORE(helper.is_running, false);
            pthread_sigmask(SIG_SETMASK, &helper.program_mask, NULL);
            sanitizers_resume();
            return unused;
        }
    }
    if (!helper.task.placement) {
        announce(&helper.is_done);
        sanitizers_resume();
        return unused;
    }
    finish_process(&helper.task);
    announce(&helper.is_done);
    /* The process is ending. This thread must not, since libxml2 may have left thread-specific
     * data under a key that means something else to the program's libc. */
    for (;;)
        pause();
}

bool helper_is_wanted(void)
{
    /* ThreadSanitizer ends a child that starts a thread, if its parent had more than one. */
    return process_run() && setting_is_on(SETTING_HELPER) && !has_thread_sanitizer();
}

void helper_prepare(void)
{
    helper.is_wanted = helper_is_wanted();
    int64_t interval_ns = image_header->is_copy ? FIRST_COPY_NS : HEARTBEAT_NS;
    helper_stamp();
    STORE(image_header->heartbeat_interval_ns, helper.is_wanted ? (uint64_t)interval_ns : 0);
}

void helper_start(void)
{
    if (!helper.is_wanted)
        return;
    pthread_condattr_t condition;
    pthread_condattr_init(&condition);
    pthread_condattr_setclock(&condition, CLOCK_MONOTONIC);
    pthread_cond_init(&helper.change, &condition);

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    helper.program_mask = *setup_program_mask();
    STORE(helper.is_running, true);
    if (own_thread_create(&helper.thread, run_helper, NULL)) {
        pthread_detach(helper.thread);
        pthread_setname_np(helper.thread, "perigee");
        pthread_getcpuclockid(helper.thread, &helper.cpu_clock);
    } else {
        STORE(helper.is_running, false);
        STORE(image_header->heartbeat_interval_ns, 0);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

bool helper_stop(void)
{
    if (!__atomic_exchange_n(&helper.is_running, false, __ATOMIC_ACQ_REL))
        return false;
    announce(&helper.has_task);
    while (!wait_for(&helper.is_done, HEARTBEAT_NS))
        continue;
    /* The kernel counts a thread for a moment after pthread_join would have returned. */
    while (syscall(SYS_tgkill, getpid(), helper.id, 0) == 0)
        usleep(100);
    helper.has_task = helper.is_done = false;
    return true;
}

bool helper_is_running(void)
{
    return LOAD(helper.is_running);
}

/* exit may have been called from a signal handler, inside malloc or the loader, or the file system
 * may hang. Another thread can be waited for only as long as it makes progress. */
void helper_finish(const struct finish *finish)
{
    helper.task = *finish;
    announce(&helper.has_task);
    for (int64_t idle_ns = 0, worked_ns = 0;
         idle_ns < (arena_is_unsaved() ? PATIENCE_IF_UNSAVED_NS : PATIENCE_NS);) {
        if (wait_for(&helper.is_done, HEARTBEAT_NS))
            return;
        int64_t before_ns = worked_ns;
        worked_ns = clock_ns(helper.cpu_clock);
        idle_ns = worked_ns == before_ns ? idle_ns + HEARTBEAT_NS : 0;
    }
    arena_copy();
}
