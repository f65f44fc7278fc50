/* Things that programs do while their trace is being written. */
#define _GNU_SOURCE
#include "../cases.h"

#include <perigee.h>

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CALLS = 50000 /* enough to fill a buffer three times */
};

static void call(const char *name)
{
    PERIGEE_SCOPE(name);
}

static void work(void)
{
    errno = EDOM;
    for (int i = 0; i < CALLS; i++)
        call("work");
    CHECK(errno == EDOM);
}

static void limits_file_size(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20000, 20000});
    for (int i = 0; i < 10; i++)
        work();
}

static void removes_run(void)
{
    call("first");
    CHECK(system("rm -r run") == 0);
    work();
}

/* Long enough for the helper to write too. */
static void reuses_descriptors(void)
{
    call("first");
    closefrom(0);
    for (int i = 0; i < 20; i++)
        if (open("mine", O_WRONLY | O_CREAT | O_APPEND, 0666) != i)
            _exit(97);
    CHECK(chdir("/") == 0);
    work();
    usleep(1300000);
}

static void forks(void)
{
    PERIGEE_SCOPE("around fork");
    call("first");
    pid_t child = fork();
    work();
    if (child == 0)
        return;
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void execs(void)
{
    call("first");
    work();
    execl("/proc/self/exe", "traced", "work", NULL);
}

/* ---- Signals ---- */

static volatile sig_atomic_t signals;
static sigjmp_buf way_out;

static void in_handler(int number)
{
    (void)number;
    signals++;
    call("handler");
}

static void interrupted(void)
{
    call("first");
    signal(SIGALRM, in_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    while (signals < 200)
        work();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void jump_out(int number)
{
    siglongjmp(way_out, number);
}

/* Most of the time goes in entering and leaving, so most jumps come from there. */
static void times_out(void)
{
    signal(SIGALRM, jump_out);
    for (volatile int attempt = 0; attempt < 40; attempt++) {
        perigee_begin("attempt");
        if (!sigsetjmp(way_out, 1))
            for (ualarm(100, 0);;)
                call("work");
        perigee_end("attempt");
        call("afterwards");
    }
}

/* ---- Limits ---- */

static void *make_one_call(void *name)
{
    call(name);
    return NULL;
}

static void call_on_a_thread(const char *name)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, make_one_call, (void *)name) == 0);
    pthread_join(thread, NULL);
}

static void has_workers(void)
{
    call_on_a_thread("early");
    perigee_begin("solve");
    call_on_a_thread("meanwhile");
    perigee_end("solve");
    call_on_a_thread("late");
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(work),        CASE(limits_file_size),
                                             CASE(removes_run), CASE(reuses_descriptors),
                                             CASE(forks),       CASE(execs),
                                             CASE(interrupted), CASE(times_out),
                                             CASE(has_workers), {0}};
    return run_case(argc, argv, cases);
}
