/* Counts that are known exactly: a software-defined event of PAPI's, and page faults. */
#define _GNU_SOURCE
#include "../cases.h"

#include <perigee.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <papi.h>
#include <pthread.h>
#include <sde_lib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static long long work;

static void register_work(void)
{
    papi_sde_register_counter(papi_sde_init("app"), "work", PAPI_SDE_RO | PAPI_SDE_DELTA,
                              PAPI_SDE_long_long, &work);
}

static void *touch(void *pages)
{
    size_t size = (size_t)pages * (size_t)getpagesize();
    volatile char *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    perigee_begin("touch");
    for (size_t at = 0; at < size; at += (size_t)getpagesize())
        memory[at] = 1;
    perigee_end("touch");
    return NULL;
}

static void nest(void)
{
    for (int i = 0; i < 3; i++) {
        PERIGEE_SCOPE("outer");
        work += 100;
        PERIGEE_SCOPE("inner");
        work += 12345;
    }
    touch((void *)300);
}

static void exact(void)
{
    register_work();
    nest();
}

static void registered_late(void)
{
    perigee_begin("early");
    perigee_end("early");
    exact();
}

static void on_threads(void)
{
    pthread_t threads[2];
    touch((void *)100);
    for (long i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, touch, (void *)(1000 * (i + 1)));
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

/* Their nodes fill hundreds of pages, none of which is this region's doing. */
static void new_nodes(void)
{
    char name[32];
    snprintf(name, sizeof name, "%d", 0);
    PERIGEE_SCOPE("parent");
    for (int i = 0; i < 10000; i++) {
        snprintf(name, sizeof name, "%d", i);
        PERIGEE_SCOPE(name);
    }
}

static void sleeps(void)
{
    PERIGEE_SCOPE("sleeps");
    for (int i = 0; i < 20; i++)
        usleep(2000);
}

/* Its own input must still be unread afterwards, whichever numbers it gets. */
static void closes_descriptors(void)
{
    touch((void *)10);
    closefrom(3);
    int inputs[20];
    for (int i = 0; i < 20; i++)
        inputs[i] = open("/proc/self/exe", O_RDONLY);
    touch((void *)10);
    for (int i = 0; i < 20; i++)
        CHECK(inputs[i] == 3 + i && lseek(inputs[i], 0, SEEK_CUR) == 0);
}

static void starts_a_program(void)
{
    touch((void *)10);
    CHECK(system("ls -l /proc/self/fd") == 0);
}

static void forks(void)
{
    int status;
    PERIGEE_SCOPE("parent");
    if (fork() == 0) {
        touch((void *)5000);
        exit(EXIT_SUCCESS);
    }
    CHECK(wait(&status) > 0 && status == 0);
    touch((void *)300);
}

static void ends_threads(void)
{
    touch((void *)10);
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, touch, (void *)10);
        pthread_join(thread, NULL);
    }
    CHECK(system("ls -l /proc/$PPID/fd") == 0);
}

static void *cancel_self(void *was_spared)
{
    touch((void *)10);
    pthread_cancel(pthread_self());
    touch((void *)10);
    *(int *)was_spared = 1;
    pthread_testcancel();
    return NULL;
}

static void is_cancelled(void)
{
    pthread_t thread;
    void *result;
    int was_spared = 0;
    pthread_create(&thread, NULL, cancel_self, &was_spared);
    CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    puts(was_spared ? "cancelled in its own time" : "cancelled early");
}

static void *add_work(void *unused)
{
    PERIGEE_SCOPE("worker");
    work += 1000;
    return unused;
}

static void shares_work(void)
{
    register_work();
    PERIGEE_SCOPE("main");
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        work += 10;
        pthread_create(&thread, NULL, add_work, NULL);
        pthread_join(thread, NULL);
    }
}

static void has_no_sums(void)
{
    static long long queue_length;
    static double residual;
    papi_handle_t library = papi_sde_init("app");
    papi_sde_register_counter(library, "queue_length", PAPI_SDE_RO | PAPI_SDE_INSTANT,
                              PAPI_SDE_long_long, &queue_length);
    papi_sde_register_counter(library, "residual", PAPI_SDE_RO | PAPI_SDE_DELTA, PAPI_SDE_double,
                              &residual);
    register_work();
    for (int i = 0; i < 4; i++) {
        PERIGEE_SCOPE("step");
        queue_length = i % 2 ? 20 : 50;
        residual += 0.25;
        work += 5;
    }
}

/* On the clock of counter_hardware.c. Prints how many events there really were. */
static void works_and_idles(void)
{
    void (*pass_time)(int, int) = dlsym(RTLD_DEFAULT, "hardware_pass_time");
    unsigned short seed[3] = {(unsigned short)case_number()};
    long events = 0;
    for (int step = 0; step < 20000; step++) {
        int microseconds = 100 + (int)(nrand48(seed) % 400);
        perigee_begin("work");
        pass_time(microseconds, 1000);
        perigee_end("work");
        events += 1000L * microseconds;
        perigee_begin("idle");
        pass_time(100 + (int)(nrand48(seed) % 400), 0);
        perigee_end("idle");
    }
    printf("%ld\n", events);
}

#ifdef WITH_PAPI
#define PAPI(function) function
#else
#define PAPI(function) ((__typeof__(function) *)dlsym(dlopen(case_argument, RTLD_LAZY), #function))
#endif

static void count_with_papi(void)
{
    int events = PAPI_NULL;
    long long faults = 0;
    CHECK(PAPI(PAPI_library_init)(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    CHECK(PAPI(PAPI_create_eventset)(&events) == PAPI_OK);
    CHECK(PAPI(PAPI_add_event)(events, PAPI_TOT_INS) == PAPI_OK);
    CHECK(PAPI(PAPI_start)(events) == PAPI_OK);
    touch((void *)200);
    CHECK(PAPI(PAPI_stop)(events, &faults) == PAPI_OK && faults >= 200);
}

static void uses_papi(void)
{
    touch((void *)10);
    count_with_papi();
}

static void restarts_papi(void)
{
    uses_papi();
    PAPI(PAPI_shutdown)();
    count_with_papi();
}

#ifdef WITH_MPI
static void add(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)in, (void)out, (void)count, (void)type;
    work += 77;
}

static void inside_mpi(void)
{
    int in = 1, out = 1;
    MPI_Op operation;
    register_work();
    MPI_Init(NULL, NULL);
    MPI_Op_create(add, 1, &operation);
    perigee_begin("outer");
    work += 5;
    MPI_Reduce_local(&in, &out, 1, MPI_INT, operation);
    perigee_end("outer");
    MPI_Finalize();
}
#endif

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(exact),
                                             CASE(registered_late),
                                             CASE(nest),
                                             CASE(on_threads),
                                             CASE(new_nodes),
                                             CASE(sleeps),
                                             CASE(closes_descriptors),
                                             CASE(starts_a_program),
                                             CASE(forks),
                                             CASE(ends_threads),
                                             CASE(is_cancelled),
                                             CASE(shares_work),
                                             CASE(has_no_sums),
                                             CASE(works_and_idles),
                                             CASE(uses_papi),
                                             CASE(restarts_papi),
#ifdef WITH_MPI
                                             CASE(inside_mpi),
#endif
                                             {0}};
    return run_case(argc, argv, cases);
}
