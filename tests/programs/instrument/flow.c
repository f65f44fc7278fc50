/* Ways in and out of functions. The first argument names one. */
#include <perigee.h>

#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile long sink, alarms;
static sigjmp_buf target;

static void leaf(void)
{
    sink++;
}
static void middle(void)
{
    leaf();
    leaf();
}
static long recurse(long n)
{
    return n ? recurse(n - 1) + sink : 0;
}

static APART void thrower(void)
{
    siglongjmp(target, 1);
}
static APART void descend(void)
{
    thrower();
    sink++;
}
static APART void roomy(void)
{
    volatile char room[900];
    room[sink & 1] = 0;
}

static APART void jumps(void)
{
    for (volatile int i = 0; i < 3; i++) {
        if (!sigsetjmp(target, 1))
            descend();
        roomy();
    }
    if (!sigsetjmp(target, 1))
        descend();
    usleep(200000);
}

static APART void start_timer(void)
{
    perigee_begin("timer");
}
static APART void stop_timer(void)
{
    perigee_end("timer");
}

static APART void regions(void)
{
    for (int i = 0; i < 3; i++) {
        start_timer();
        middle();
        stop_timer();
    }
}

static void *worker(void *unused)
{
    middle();
    pthread_exit(unused);
}

static void on_signal(int number)
{
    leaf();
    if (number == SIGUSR2)
        thrower();
}

static APART void interrupted(void)
{
    raise(SIGUSR1);
    middle();
    if (!sigsetjmp(target, 1))
        raise(SIGUSR2);
    roomy();
}

static void on_alarm(int number)
{
    alarms += number == SIGALRM;
}

static APART void storm(void)
{
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    for (int i = 0; i < 1000000; i++)
        middle();
    signal(SIGALRM, SIG_IGN);
}

static APART void load(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    void (*entry)(void) = *(void (**)(void))dlsym(library, "entry");
    printf("%p\n", (void *)entry);
    entry();
    dlclose(library);
}

int main(int argc, char **argv)
{
    char signal_stack[1 << 16]; /* above the functions that the signals interrupt */
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    pthread_t thread;
    if (!strcmp(argv[1], "calls")) {
        for (int i = 0; i < 5; i++)
            middle();
        recurse(2);
    } else if (!strcmp(argv[1], "deep")) {
        recurse(70000);
        middle();
    } else if (!strcmp(argv[1], "jumps")) {
        jumps();
    } else if (!strcmp(argv[1], "regions")) {
        regions();
    } else if (!strcmp(argv[1], "thread")) {
        pthread_create(&thread, NULL, worker, NULL);
        pthread_join(thread, NULL);
    } else if (!strcmp(argv[1], "signals")) {
        interrupted();
    } else if (!strcmp(argv[1], "storm")) {
        storm();
    }
    for (int i = 2; i < argc; i++)
        load(argv[i]);
    exit(0);
}
