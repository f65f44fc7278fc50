/* Walks the same interrupted stacks with Perigee's unwinder and with GCC's, which is behind
 * backtrace(). Then gives Perigee's the registers of no real program, which it must survive.
 * Prints how many stacks were compared, how many differed, and how many it could not finish. */
#include "probes/samples/unwind.h"

#include <alloca.h>
#include <execinfo.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    DEEPEST = 128,
    WANTED = 10000,
};

static __thread struct unwinder unwinder;
static volatile int compared, differing, lost;
static volatile double sink;

static timer_t timer;

/* Once at a time, so that the program gets on however slow the handler is. */
static void interrupt_soon(void)
{
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 50000}, NULL);
}

static void walk_nonsense(ucontext_t context)
{
    static unsigned seed;
    /* The general registers come first on both processors. */
    uintptr_t *word = (uintptr_t *)&context.uc_mcontext + rand_r(&seed) % REGISTER_COUNT;
    *word += (uintptr_t)(rand_r(&seed) % 64 - 32) << rand_r(&seed) % 40;
    unwind_begin(&unwinder, &context);
    for (int i = 0; i < DEEPEST && unwind_next(&unwinder) == UNWIND_MOVED; i++)
        continue;
}

static __thread sigjmp_buf retreat;

static void on_fault(int number)
{
    siglongjmp(retreat, number);
}

/* GCC's unwinder reads whatever the tables point to, and in the last instructions of a function
 * that realigns its stack that may be anywhere. Gives 0 if it faulted. A fault in ours is still
 * fatal. */
static __attribute__((noinline)) int guarded_backtrace(void **addresses)
{
    volatile int count = 0;
    signal(SIGSEGV, on_fault);
    if (!sigsetjmp(retreat, 1))
        count = backtrace(addresses, DEEPEST);
    signal(SIGSEGV, SIG_DFL);
    return count;
}

static void compare(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    void *theirs[DEEPEST];
    int count = guarded_backtrace(theirs),
        at = 3; /* past that, this handler and its signal frame */
    enum unwind_step step = UNWIND_MOVED;
    bool is_same = true;
    unwind_begin(&unwinder, context);
    /* Of an interrupted instruction, ours is one past the address. */
    for (bool is_interrupted = true; step == UNWIND_MOVED; at++) {
        is_same &= at < count && unwinder.address - is_interrupted == (uintptr_t)theirs[at];
        step = unwind_next(&unwinder);
        is_interrupted = unwinder.rules.is_signal_frame;
    }
    compared += count > 0;
    differing += count > 0 && (!is_same || at != count);
    lost += step == UNWIND_LOST;
    walk_nonsense(*(ucontext_t *)context);
    interrupt_soon();
}

static int order(const void *a, const void *b)
{
    char text[64];
    snprintf(text, sizeof text, "%g", sin(*(const double *)a));
    return (strtod(text, NULL) > *(const double *)b) - 1;
}

static __attribute__((noinline)) void descend(int depth)
{
    _Alignas(64) double values[16] = {depth, sink};
    char *volatile room = alloca(100 + 3000 * (size_t)depth);
    struct timespec now;
    memset(room, depth, 100);
    free(strdup("text"));
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (depth)
        descend(depth - 1);
    else
        qsort(values, 16, sizeof *values, order);
    sink = values[1] / 2;
}

static void in_handler(int number)
{
    descend(number % 4);
}

static void *work(void *unused)
{
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    unwinder_prepare(&unwinder);
    pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
    for (int goal = compared + WANTED / 2, round = 0; compared < goal; round++) {
        descend(round % 20);
#ifdef __x86_64__
        raise(SIGUSR1);
#endif
    }
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    return unused;
}

int main(void)
{
    backtrace(&(void *){0}, 1); /* loads GCC's unwinder */
    code_map_refresh();
    signal(SIGUSR1, in_handler);
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = compare, .sa_flags = SA_SIGINFO}, NULL);
    timer_create(CLOCK_MONOTONIC, NULL, &timer);
    interrupt_soon();
    work(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    printf("%d %d %d\n", compared, differing, lost);
}
