/* Programs that last until a test has done something to their run, or outlast their parent. */
#include "../cases.h"

#include <perigee.h>

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static void call(const char *name)
{
    PERIGEE_SCOPE(name);
}

static void wait_for_file(const char *name)
{
    while (access(name, F_OK))
        usleep(2000);
}

/* As many distinct regions as the second argument says. */
static void make_regions(void)
{
    for (long i = 0; i < case_number(); i++) {
        char name[32];
        snprintf(name, sizeof name, "region %ld", i);
        call(name);
    }
}

static void pause_for_test(void)
{
    puts("ready");
    fflush(stdout);
    wait_for_file("go");
}

static void waits(void)
{
    call("before");
    pause_for_test();
    make_regions();
}

static void waits_before_any_call(void)
{
    pause_for_test();
    make_regions();
}

/* For long enough that the helper looks for the image. */
static void changes_its_root(void)
{
    call("before");
    CHECK(chroot("jail") == 0);
    usleep(600000);
    call("after");
}

static void grows(void)
{
    make_regions();
}

static void grows_and_is_killed(void)
{
    make_regions();
    raise(SIGKILL);
}

static void grows_waits_and_fails(void)
{
    make_regions();
    pause_for_test();
    exit(7);
}

static void *keep_calling(void *unused)
{
    for (;; usleep(100))
        call("background");
    return unused;
}

static void grows_beside_a_thread(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, keep_calling, NULL) == 0);
    make_regions();
}

/* ---- Daemons. They keep their standard streams, so a test can wait for those to close. ---- */

static void *serve(void *unused)
{
    call("serve");
    return unused;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

static void daemon_at_once(void)
{
    CHECK(daemon(0, 1) == 0);
    serve(NULL);
}

static void daemon_later(void)
{
    CHECK(daemon(1, 1) == 0);
    wait_for_file("go");
    serve(NULL);
}

static void daemon_among_threads(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, idle, NULL) == 0);
    CHECK(daemon(1, 1) == 0 && daemon(1, 1) == 0);
    CHECK(pthread_create(&thread, NULL, serve, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void daemon_after_a_call(void)
{
    call("start");
    daemon_later();
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(waits),
                                             CASE(waits_before_any_call),
                                             CASE(changes_its_root),
                                             CASE(grows),
                                             CASE(grows_and_is_killed),
                                             CASE(grows_waits_and_fails),
                                             CASE(grows_beside_a_thread),
                                             CASE(daemon_at_once),
                                             CASE(daemon_later),
                                             CASE(daemon_among_threads),
                                             CASE(daemon_after_a_call),
                                             {0}};
    return run_case(argc, argv, cases);
}
