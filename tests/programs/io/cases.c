/* Awkward moments for a wrapper. The argument names one. */
#define _GNU_SOURCE
#include <perigee.h>

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static int file;

static void put(int descriptor, size_t size)
{
    static const char zeros[8192];
    assert(write(descriptor, zeros, size) == (ssize_t)size);
}

static void *write_in_region(void *unused)
{
    PERIGEE_SCOPE("worker");
    put(file, 300);
    return unused;
}

static void regions(void)
{
    perigee_begin("write");
    put(file, 5000);
    perigee_end("write");
    perigee_pause();
    put(file, 1);
    perigee_resume();
    put(file, 20);
    pthread_t thread;
    pthread_create(&thread, NULL, write_in_region, NULL);
    pthread_join(thread, NULL);
}

static void children(void)
{
    int other = creat("other", 0666);
    put(file, 1);
    if (fork() == 0) {
        put(file, 100);
        _exit(0);
    }
    if (vfork() == 0) {
        dup2(other, file); // NOLINT(clang-analyzer-unix.Vfork): programs do it all the same
        put(file, 1000);
        close(other);
        _exit(0);
    }
    for (int status; wait(&status) > 0;)
        assert(status == 0);
    put(file, 10);
}

static void on_tick(int number)
{
    (void)number;
    put(file, 3);
}

static void handlers(void)
{
    signal(SIGALRM, on_tick);
    int busy = creat("busy", 0666);
    put(file, 1);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (int i = 0; i < 50000; i++) {
        free(malloc(2000));
        put(busy, 1);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static sigjmp_buf way_out;

static void jump_out(int number)
{
    siglongjmp(way_out, number);
}

static void jump(void)
{
    signal(SIGXFSZ, jump_out);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 30, 1 << 30});
    if (!sigsetjmp(way_out, 1))
        exit((int)pwrite(file, "x", 1, 1 << 30));
    assert(pwrite(file, "xy", 2, 0) == 2);
}

static void *write_until_cancelled(void *unused)
{
    put(file, 4);
    pthread_cancel(pthread_self());
    put(file, 4);
    abort();
    return unused;
}

static void cancel(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, write_until_cancelled, NULL);
    pthread_join(thread, NULL);
}

static void many(void)
{
    char name[32];
    for (int i = 0; i < 100000; i++) {
        sprintf(name, "absent-%d", i);
        assert(access(name, F_OK));
    }
    for (int i = 0; i < 2500; i++) {
        sprintf(name, "made-%d", i);
        int made = creat(name, 0666);
        put(made, 2);
        close(made);
    }
}

static void before_constructors(void)
{
    int early = open("/dev/null", O_WRONLY);
    put(early, 1);
    close(early);
}

__attribute__((used,
               section(".preinit_array"))) static void (*const first)(void) = before_constructors;

static void mistakes(void)
{
    const char *volatile nowhere = (const char *)8192;
    assert(open(nowhere, O_RDONLY) < 0 && errno == EFAULT);
    nowhere = NULL;
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): the mistake is the test
    assert(access(nowhere, F_OK) < 0 && errno == EFAULT);
    assert(write(-1, "x", 1) < 0 && errno == EBADF);
    assert(read(file, &(char){0}, 1) < 0 && errno == EBADF);
    /* The number is used while it is closed, and then opened where no wrapper sees. */
    assert(write(50, "x", 1) < 0 && errno == EBADF && fcntl(file, F_DUPFD, 50) == 50);
    put(50, 6);
}

static void killed(void)
{
    put(file, 777);
    raise(SIGKILL);
}

static void terminated(void)
{
    put(file, 777);
    raise(SIGTERM);
}

int main(int count, char **arguments)
{
#define CASE(name)                                     \
    if (count > 1 && strcmp(arguments[1], #name) == 0) \
    name()
    perigee_event("started", 1);
    file = creat("out", 0666);
    CASE(regions);
    CASE(children);
    CASE(handlers);
    CASE(jump);
    CASE(cancel);
    CASE(many);
    CASE(mistakes);
    CASE(killed);
    CASE(terminated);
}
