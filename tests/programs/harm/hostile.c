/* Things that programs do, and that have broken profilers. Each case checks its own view. */
#define _GNU_SOURCE
#include "../cases.h"

#include <perigee.h>

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static void call(const char *name)
{
    PERIGEE_SCOPE(name);
}

/* Enough to outgrow the first chunk of the image several times. */
static void make_many_regions(void)
{
    for (int i = 0; i < 5000; i++) {
        char name[32];
        snprintf(name, sizeof name, "region %d", i);
        call(name);
    }
}

/* ---- Start and end ---- */

__attribute__((constructor)) static void before_main(void)
{
    if (getenv("CALL_EARLY"))
        call("constructor");
}

__attribute__((destructor)) static void after_main(void)
{
    if (getenv("CALL_LATE"))
        call("destructor");
}

static void in_exit_handler(void)
{
    call("exit handler");
}

static void exit_handler(void)
{
    atexit(in_exit_handler);
}

static void nothing(void)
{
}

static void loads_plugin(void)
{
    CHECK(dlopen(case_argument, RTLD_NOW));
}

static void keeps_state(void)
{
    sigset_t mask, later;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR1);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
    errno = EDOM;
    make_many_regions();
    perigee_end("never begun");
    perigee_metadata_number("ratio", 0.1);
    perigee_begin(NULL);
    perigee_enter(123456789);
    CHECK(errno == EDOM && !fetestexcept(FE_ALL_EXCEPT));
    sigprocmask(SIG_SETMASK, NULL, &later);
    for (int number = 1; number < 32; number++)
        CHECK(sigismember(&later, number) == (number == SIGUSR1));
}

static void decimal_comma(void)
{
    CHECK(setlocale(LC_ALL, ""));
    perigee_metadata_number("ratio", 1.5);
    call("work");
    printf("%.1f\n", 1.5);
}

static void changes_directory(void)
{
    CHECK(mkdir("elsewhere", 0777) == 0 && chdir("elsewhere") == 0);
    make_many_regions();
}

static void enters_a_user_namespace(void)
{
    call("before");
    CHECK(unshare(CLONE_NEWUSER) == 0);
    CHECK(unshare(-1) == -1 && errno == EINVAL);
    call("after");
}

static void joins_a_mount_namespace(void)
{
    call("before");
    CHECK(setns(open("/proc/self/ns/mnt", O_RDONLY), CLONE_NEWNS) == 0);
    call("after");
}

/* ---- fork and exec ---- */

static void wait_for_success(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void child_works(void)
{
    for (int i = 0; i < 1000; i++)
        call("both");
    call("child only");
    perigee_end("around fork");
    perigee_metadata("child", "yes");
    exit(EXIT_SUCCESS);
}

static void forks(void)
{
    call("both");
    perigee_begin("around fork");
    pid_t child = fork();
    if (child == 0)
        child_works();
    wait_for_success(child);
    /* This kind runs no fork handler. */
    child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0)
        child_works();
    wait_for_success(child);
    perigee_end("around fork");
}

static void forks_first(void)
{
    pid_t child = fork();
    if (child == 0) {
        call("child");
        return;
    }
    wait_for_success(child);
    call("parent");
}

static void *keep_making_regions(void *unused)
{
    for (unsigned i = 0;; i++) {
        char name[32];
        snprintf(name, sizeof name, "%u", i % 50000);
        call(name);
        perigee_metadata("last", name);
    }
    return unused;
}

static void forks_among_threads(void)
{
    pthread_t thread;
    call("before any fork");
    pthread_create(&thread, NULL, keep_making_regions, NULL);
    for (int i = 0; i < 50; i++) {
        pid_t child = fork();
        if (child == 0)
            child_works();
        wait_for_success(child);
    }
}

static void as_helper(void)
{
    call("helper");
}

static void starts_a_helper(void)
{
    char command[64];
    call("rank");
    snprintf(command, sizeof command, "/proc/%d/exe as_helper", (int)getpid());
    CHECK(system(command) == 0);
}

static void starts_a_helper_first(void)
{
    char command[64];
    snprintf(command, sizeof command, "/proc/%d/exe as_helper", (int)getpid());
    CHECK(system(command) == 0);
    call("driver");
}

static void execs(void)
{
    call("before exec");
    execl("/proc/self/exe", "hostile", "as_helper", NULL);
}

static void reuses_descriptors(void)
{
    call("before");
    closefrom(0);
    for (int i = 0; i < 20; i++)
        if (open("mine", O_WRONLY | O_CREAT | O_APPEND, 0666) != i)
            _exit(97);
    perigee_end("never begun");
    make_many_regions();
    usleep(1300000);
}

/* ---- Signals ---- */

static void in_handler(int number)
{
    (void)number;
    call("handler");
}

static void calls_from_handlers(void)
{
    call("first");
    signal(SIGALRM, in_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    for (int round = 0; round < 100; round++)
        make_many_regions();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void exit_now(int number)
{
    exit(number);
}

/* The allocator takes its lock only in a program with threads. */
static void *wait_forever(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pause();
    return unused;
}

/* Most of the time is spent holding the allocator's lock, or the recorder's. */
static void exits_from_handler(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, wait_forever, NULL);
    call("first");
    signal(SIGALRM, exit_now);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, case_number()}}, NULL);
    for (;;) {
        void *volatile block = malloc(5000);
        if (case_number() % 2)
            perigee_metadata("state", "busy");
        free(block);
    }
}

static void say_handled(int number)
{
    (void)number;
    CHECK(write(STDOUT_FILENO, "handled\n", 8) == 8);
}

static void own_handlers(void)
{
    signal(SIGTERM, say_handled);
    signal(SIGHUP, SIG_IGN);
    call("before");
    raise(SIGTERM);
    raise(SIGHUP);
    call("after");
}

static void (*earlier_handler)(int);

static void chain(int number)
{
    say_handled(number);
    if (earlier_handler != SIG_DFL && earlier_handler != SIG_IGN)
        earlier_handler(number);
}

static void chains_handlers(void)
{
    call("before");
    earlier_handler = signal(SIGTERM, chain);
    raise(SIGTERM);
    call("after");
}

static void sees_no_handler(void)
{
    call("work");
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        CHECK(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
    }
}

static void counts_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    signal((int)case_number(), say_handled);
    call("work");
    sigprocmask(SIG_BLOCK, &all, &before);
    CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
    sigsuspend(&before);
    sigprocmask(SIG_SETMASK, &before, NULL);
    usleep(300000);
}

static void crashes(void)
{
    perigee_begin("doomed");
    *(volatile int *)sizeof(int) = 1;
}

static void say_and_die(int number)
{
    say_handled(number);
    signal(number, SIG_DFL);
    raise(number);
}

static void crashes_after_a_signal(void)
{
    signal(SIGUSR1, say_handled);
    signal(SIGSEGV, say_and_die);
    call("before");
    raise(SIGUSR1);
    call("after");
    raise(SIGSEGV);
}

/* As some language runtimes do. */
static void survives_a_fault(void)
{
    signal(SIGSEGV, say_handled);
    call("before");
    raise(SIGSEGV);
    while (access("go", F_OK))
        usleep(2000);
    call("after");
}

static void sleeps_undisturbed(void)
{
    call("work");
    CHECK(nanosleep(&(struct timespec){.tv_sec = 1, .tv_nsec = 400000000}, NULL) == 0);
}

/* ---- Disks ---- */

static void limits_file_size(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)case_number(), (rlim_t)case_number()});
    make_many_regions();
    puts("done");
}

static void grows(void)
{
    make_many_regions();
    puts("done");
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(exit_handler),
                                             CASE(nothing),
                                             CASE(keeps_state),
                                             CASE(decimal_comma),
                                             CASE(changes_directory),
                                             CASE(enters_a_user_namespace),
                                             CASE(joins_a_mount_namespace),
                                             CASE(forks),
                                             CASE(forks_first),
                                             CASE(forks_among_threads),
                                             CASE(as_helper),
                                             CASE(starts_a_helper),
                                             CASE(execs),
                                             CASE(starts_a_helper_first),
                                             CASE(crashes_after_a_signal),
                                             CASE(survives_a_fault),
                                             CASE(loads_plugin),
                                             CASE(reuses_descriptors),
                                             CASE(calls_from_handlers),
                                             CASE(exits_from_handler),
                                             CASE(own_handlers),
                                             CASE(chains_handlers),
                                             CASE(sees_no_handler),
                                             CASE(counts_signals),
                                             CASE(crashes),
                                             CASE(sleeps_undisturbed),
                                             CASE(limits_file_size),
                                             CASE(grows),
                                             {0}};
    return run_case(argc, argv, cases);
}
