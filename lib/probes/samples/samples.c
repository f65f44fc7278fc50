/* Samples of each thread's call stack, on a timer of its CPU time. */
#include "measure/probe.h"
#include "measure/warn.h"
#include "probes/samples/store.h"
#include "probes/samples/unwind.h"
#include "support/settings.h"
#include "support/system.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* It is ignored by default, so one that is pending across exec, or that comes after the program
 * has reset its handlers, ends nothing. SIGPROF would, and gprof needs that. */
#define SAMPLE_SIGNAL SIGURG

enum {
    DEEPEST_STACK = 256,
    HIGHEST_RATE = 10000,
    SIGNAL_STACK_SIZE = 256 << 10, /* the program's handlers may come to use it too */
    GUARD_SIZE = 64 << 10,
    FRAMES_AHEAD = 4 * IMAGE_SLAB_FRAMES,
    FRAMES_AHEAD_WITHOUT_HELPER = 16 * IMAGE_SLAB_FRAMES,
    NO_TIMER = -1,
};

/* One mapping, which a forked child keeps: it may have been forked on this stack. */
struct sampler {
    char guard[GUARD_SIZE], signal_stack[SIGNAL_STACK_SIZE];
    struct thread_state *thread;
    struct image_sampled_thread *stored;
    int64_t last_cpu_ns;
    struct unwinder unwinder;
    struct sampled_frame frames[DEEPEST_STACK + 1];
};

static THREAD_LOCAL struct sampler *own_sampler;

static struct {
    bool is_on, has_sampled_thread;
    uint32_t rate, frames_ahead;
    struct sigaction earlier;
} sampling;

/* ---- In the signal handler ---- */

static size_t walk_stack(struct sampler *sampler, const ucontext_t *context)
{
    struct unwinder *unwinder = &sampler->unwinder;
    const struct code_object *object = &unwinder->object;
    enum unwind_step step = UNWIND_MOVED;
    size_t depth = 0;
    uintptr_t module_start = 0;
    uint16_t module = 0;
    for (unwind_begin(unwinder, context); step == UNWIND_MOVED && depth < DEEPEST_STACK;
         step = unwind_next(unwinder)) {
        if (object->start != module_start)
            module = store_module(object);
        module_start = object->start;
        sampler->frames[depth++] = (struct sampled_frame){
            module ? unwinder->address - object->module.bias : 0, module, FRAME_CODE};
    }
    if (step != UNWIND_ENDED)
        sampler->frames[depth++] = (struct sampled_frame){.kind = FRAME_CUT};
    return depth;
}

/* The kernel looks at CPU timers only on its tick, so a sample weighs what the clock says. */
static void take_sample(struct sampler *sampler, const ucontext_t *context)
{
    const int64_t now_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    const uint64_t ns = (uint64_t)EXCESS(now_ns, sampler->last_cpu_ns);
    sampler->last_cpu_ns = now_ns;
    if (is_paused())
        return;
    if (is_in_setup()) {
        image_tally_add(&sampler->stored->in_setup, ns);
        return;
    }
    const struct thread_state *thread = sampler->thread;
    const struct sample sample = {thread->cursor.thread, thread->core.current->stored.number, ns,
                                  walk_stack(sampler, context), sampler->frames};
    if (!store_sample(&sample))
        image_tally_add(&sampler->stored->without_room, ns);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    const struct sigaction *earlier = &sampling.earlier;
    if (info && info->si_code == SI_TIMER && info->si_value.sival_ptr == &sampling) {
        int saved_errno = errno;
        if (own_sampler)
            take_sample(own_sampler, context);
        errno = saved_errno;
    } else if (earlier->sa_handler != SIG_DFL && earlier->sa_handler != SIG_IGN) {
        if (earlier->sa_flags & SA_SIGINFO)
            earlier->sa_sigaction(number, info, context);
        else
            earlier->sa_handler(number);
    }
}

/* ---- The process ---- */

/* Every process that inherits a preload asks, so no file is touched unless a variable is set. */
static bool is_asked_for(void)
{
    return (getenv(setting_definitions[SETTING_SAMPLE].variable) ||
            getenv(setting_definitions[SETTING_ALL].variable) || getenv("TAU_SAMPLING")) &&
           setting_is_on(SETTING_SAMPLE);
}

static enum probe_state start(const struct probe_context *context)
{
    if (!setting_is_on(SETTING_SAMPLE))
        return PROBE_OFF;
    uint64_t rate = setting_size(SETTING_SAMPLE_RATE);
    sampling.rate = (uint32_t)LESSER(GREATER(rate, 1), HIGHEST_RATE);
    if (sampling.rate != rate)
        warn("PERIGEE_SAMPLE_RATE is from 1 to %d: using %u", HIGHEST_RATE, sampling.rate);
    sampling.frames_ahead = context->is_passive || !setting_is_on(SETTING_HELPER)
                                ? FRAMES_AHEAD_WITHOUT_HELPER
                                : FRAMES_AHEAD;
    if (!store_open()) {
        warn("out of memory, or past PERIGEE_MAX_MEMORY: no samples are taken");
        return PROBE_FAILED;
    }
    code_map_refresh();
    /* With all signals blocked, no handler of the program's can jump out of a sample. */
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    STORE(sampling.is_on, sigaction(SAMPLE_SIGNAL, &action, &sampling.earlier) == 0);
    return sampling.is_on ? PROBE_RUNNING : PROBE_FAILED;
}

/* By system call, since before glibc 2.34 timers are in another library. */
static void delete_timer(struct image_sampled_thread *stored)
{
    int64_t timer = __atomic_exchange_n(&stored->timer, NO_TIMER, __ATOMIC_RELAXED);
    if (timer != NO_TIMER)
        syscall(SYS_timer_delete, timer);
}

static void delete_any_timer(uint32_t thread, const struct image_record *record, void *unused)
{
    (void)thread, (void)unused;
    if (record->type == IMAGE_SAMPLED_THREAD)
        delete_timer((struct image_sampled_thread *)record);
}

/* Gives way, with a warning, if the program has taken the signal. False unless sampling goes on. */
static bool check_signal(void)
{
    struct sigaction present;
    if (!LOAD(sampling.is_on))
        return false;
    if (sigaction(SAMPLE_SIGNAL, NULL, &present) == 0 && present.sa_sigaction == on_signal)
        return true;
    STORE(sampling.is_on, false);
    arena_visit(delete_any_timer, NULL);
    warn("the program took over SIGURG, which sampling needs: there are no samples after that");
    return false;
}

static void make_room(uint64_t beat)
{
    (void)beat;
    if (!check_signal())
        return;
    store_reserve(sampling.frames_ahead);
    code_map_refresh();
}

static void finish(void)
{
    check_signal();
    if (!LOAD(sampling.has_sampled_thread))
        probe_withdraw(&samples_probe);
}

/* ---- Threads ---- */

/* A thread's own stack may have no room for the kernel's signal frame. */
static void offer_signal_stack(struct sampler *sampler)
{
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = sampler->signal_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL);
}

static bool withdraw_signal_stack(const struct sampler *sampler)
{
    stack_t present;
    return sigaltstack(NULL, &present) == 0 &&
           (present.ss_sp != sampler->signal_stack ||
            sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
}

static bool start_timer(struct image_sampled_thread *stored)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SAMPLE_SIGNAL,
                             .sigev_value.sival_ptr = &sampling};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    int timer;
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer))
        return false;
    stored->timer = timer;
    const struct timespec period = timespec_from_ns(NS_PER_SECOND / sampling.rate);
    return syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){period, period}, NULL) == 0;
}

/* A thread that blocks the signal may be one that waits for signals, and would act on this one. */
static bool is_signal_blocked(void)
{
    sigset_t mask;
    return pthread_sigmask(SIG_BLOCK, NULL, &mask) || sigismember(&mask, SAMPLE_SIGNAL);
}

static void end_thread(struct thread_state *thread)
{
    (void)thread;
    struct sampler *sampler = own_sampler;
    if (!sampler)
        return;
    own_sampler = NULL;
    IN_ORDER();
    delete_timer(sampler->stored);
    if (withdraw_signal_stack(sampler))
        munmap(sampler, sizeof *sampler);
}

static void start_thread(struct thread_state *thread)
{
    if (own_sampler || !check_signal() || is_signal_blocked())
        return;
    store_reserve(sampling.frames_ahead);
    struct image_sampled_thread *stored =
        record_create(&thread->cursor, IMAGE_SAMPLED_THREAD, sizeof *stored, FROM_RESERVE);
    if (!stored)
        return;
    stored->timer = NO_TIMER;
    record_publish(&thread->cursor, stored);
    struct sampler *sampler =
        mmap(NULL, sizeof *sampler, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (sampler != MAP_FAILED) {
        mprotect(sampler->guard, sizeof sampler->guard, PROT_NONE);
        sampler->thread = thread;
        sampler->stored = stored;
        sampler->last_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        unwinder_prepare(&sampler->unwinder);
        offer_signal_stack(sampler);
        own_sampler = sampler;
        if (start_timer(stored)) {
            STORE(stored->rate, sampling.rate);
            STORE(sampling.has_sampled_thread, true);
            return;
        }
    }
    end_thread(thread);
    warn("some threads are not sampled, for lack of memory or of a timer (see ulimit -i)");
}

const struct probe samples_probe = {
    .wants_autostart = is_asked_for,
    .start = start,
    .thread_start = start_thread,
    .thread_end = end_thread,
    .beat = make_room,
    .finish = finish,
};
