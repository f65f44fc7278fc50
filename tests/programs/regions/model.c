/* Cases of the measurement model that need a loop, a thread or the floating-point unit. */
#define _GNU_SOURCE
#include "../cases.h"

#include <perigee.h>

#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static void iterations(void)
{
    for (long step = 1; step <= case_number(); step++) {
        perigee_phase_begin_iteration("step", step);
        perigee_begin("solve");
        perigee_end("solve");
        perigee_phase_end("step");
    }
}

static void nested_iterations(void)
{
    for (int step = 0; step < 1000; step++) {
        perigee_phase_begin_iteration("step", step);
        for (int sweep = 0; sweep < 1000; sweep++) {
            perigee_phase_begin_iteration("sweep", sweep);
            perigee_phase_end("sweep");
        }
        perigee_phase_end("step");
    }
}

static void floating_point(void)
{
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
    const double values[] = {1e308, -1e308, 1e-308, NAN, INFINITY, 0.1};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        perigee_event("wild", values[i]);
    perigee_event_values_t read;
    CHECK(perigee_read_event("wild", &read) && read.count == 4);
    perigee_snapshot("wild");
    CHECK(!fetestexcept(FE_ALL_EXCEPT));
    fedisableexcept(FE_ALL_EXCEPT);
}

static void *work(void *calls)
{
    for (long call = 0; call < (long)calls; call++) {
        PERIGEE_SCOPE("work");
        perigee_event("item", (double)(long)calls);
    }
    return NULL;
}

static void run_thread(long calls)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, (void *)calls);
    pthread_join(thread, NULL);
}

static void threads(void)
{
    work((void *)1);
    run_thread(300);
    perigee_snapshot("between");
    run_thread(500);
}

/* Everything at once, for a race detector. */
static void contention(void)
{
    pthread_t workers[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&workers[i], NULL, work, (void *)100000);
    perigee_region("idle", "spare");
    for (int i = 0; i < 50; i++) {
        perigee_snapshot("meanwhile");
        (i % 2 ? perigee_group_enable : perigee_group_disable)("spare");
        usleep(5000);
    }
    for (int i = 0; i < 2; i++)
        pthread_join(workers[i], NULL);
}

static void touch_pages(size_t count)
{
    size_t page = (size_t)getpagesize();
    char *pages =
        mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, count * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        pages[i * page] = 1;
}

static void counters(void)
{
    perigee_begin("outer");
    touch_pages(300);
    perigee_begin("inner");
    touch_pages(500);
    perigee_end("inner");
    uint64_t inclusive, exclusive;
    CHECK(!perigee_read_counter("outer", "PAPI_TOT_CYC", &inclusive, &exclusive) && !inclusive);
    CHECK(perigee_read_counter("outer", "perf::PAGE-FAULTS", &inclusive, &exclusive));
    perigee_snapshot("now");
    touch_pages(1000);
    perigee_end("outer");
    printf("%ld %ld\n", (long)inclusive, (long)exclusive);
}

static void growth(void)
{
    perigee_begin("small");
    usleep(1000000);
    perigee_end("small");
    perigee_begin("large");
    touch_pages((64 << 20) / (size_t)getpagesize());
    usleep(1000000);
    perigee_end("large");
}

static sigjmp_buf timeout;

static void give_up(int number)
{
    siglongjmp(timeout, number);
}

/* Making regions is nearly all set-up work, under a lock. */
static void jumps(void)
{
    static volatile int made, jumped;
    perigee_region("first", NULL);
    signal(SIGALRM, give_up);
    jumped += sigsetjmp(timeout, 1) != 0;
    if (jumped < 50) {
        ualarm(300, 0);
        for (char name[32] = "region #";;) {
            memcpy(name + 8,
                   (const char[]){'a' + made % 26, 'a' + made / 26 % 26, 'a' + made / 676 % 26}, 3);
            made++;
            perigee_region(name, NULL);
        }
    }
    run_thread(3);
    work((void *)2);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(iterations),
                                             CASE(nested_iterations),
                                             CASE(floating_point),
                                             CASE(threads),
                                             CASE(contention),
                                             CASE(counters),
                                             CASE(growth),
                                             CASE(jumps),
                                             {0}};
    return run_case(argc, argv, cases);
}
