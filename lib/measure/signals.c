#include "measure/signals.h"

#include "measure/arena.h"
#include "measure/helper.h"
#include "measure/own_thread.h"
#include "measure/process.h"
#include "support/system.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static const int fatal_signals[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGABRT, SIGTERM, SIGINT,
                                    SIGHUP,  SIGQUIT, SIGXCPU, SIGUSR1, SIGUSR2, SIGPIPE};
static struct sigaction earlier[NSIG];
static bool is_wrapped[NSIG];

static void on_signal(int number, siginfo_t *info, void *context);

static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGABRT;
}

static bool is_installed(int number, struct sigaction *present)
{
    return sigaction(number, NULL, present) == 0 && present->sa_sigaction == on_signal;
}

/* The signal is blocked here, and ends the process on return, where it first arrived. Its
 * original details go into the core dump. */
static void die_of(int number, siginfo_t *info)
{
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (!info || syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), number, info))
        raise(number);
}

static void save_image(int number, bool is_fatal)
{
    /* Some runtimes handle faults all day long. */
    static int64_t last_copy_ns[NSIG];
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (!process_is_recording() ||
        (!is_fatal && now_ns - LOAD(last_copy_ns[number]) < NS_PER_SECOND))
        return;
    STORE(last_copy_ns[number], now_ns);
    bool was_running = LOAD(image_header->ending) == ENDING_NONE;
    if (was_running && (is_fatal || is_fault(number)))
        process_note_ending(ENDING_SIGNAL, number);
    else
        helper_stamp();
    STORE(image_header->may_survive, was_running && !is_fatal);
    arena_copy();
    STORE(image_header->may_survive, false);
    /* If the earlier handler lets the program go on, the next copy says so. */
    if (was_running && !is_fatal)
        STORE(image_header->ending, ENDING_NONE);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    const struct sigaction *next = &earlier[number];
    struct sigaction present;
    /* A handler that replaced this one may call it, in place of the default that it expected. */
    bool is_direct = is_installed(number, &present);
    bool is_fatal = next->sa_handler == SIG_DFL && (is_direct || is_fault(number));
    own_file_work++;
    save_image(number, is_fatal);
    own_file_work--;
    errno = saved_errno;

    if (is_fatal)
        die_of(number, is_direct && present.sa_flags & SA_SIGINFO ? info : NULL);
    else if (next->sa_handler != SIG_DFL && next->sa_flags & SA_SIGINFO)
        next->sa_sigaction(number, info, context);
    else if (next->sa_handler != SIG_DFL)
        next->sa_handler(number);
}

void signals_hook(void)
{
    if (!image_header->is_copy || !process_run())
        return;
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        int number = fatal_signals[i];
        struct sigaction action;
        if (is_installed(number, &action) || action.sa_handler == SIG_IGN)
            continue;
        /* A handler that came after ours may call it, and wrapping that one would make a loop. */
        if (is_wrapped[number])
            continue;
        is_wrapped[number] = true;
        earlier[number] = action;
        /* The earlier handler's mask and flags stay in force. */
        action.sa_flags = action.sa_handler == SIG_DFL ? SA_ONSTACK | SA_RESTART : action.sa_flags;
        action.sa_flags |= SA_SIGINFO;
        action.sa_sigaction = on_signal;
        sigaction(number, &action, NULL);
    }
}

void signals_unhook(void)
{
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        int number = fatal_signals[i];
        struct sigaction present;
        if (is_wrapped[number] && is_installed(number, &present)) {
            sigaction(number, &earlier[number], NULL);
            is_wrapped[number] = false;
        }
    }
}
