/* Counts that are known exactly: a software-defined event of PAPI's, and page faults. */
#define _GNU_SOURCE
#include "../cases.h"

#include <perigee.h>

#include <fcntl.h>
#include <pthread.h>
#include <sde_lib.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif
#ifdef WITH_PAPI
#include <papi.h>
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

#ifdef WITH_PAPI
static void uses_papi(void)
{
    int events = PAPI_NULL;
    long long done = 0;
    register_work();
    touch((void *)10);
    CHECK(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
    CHECK(PAPI_create_eventset(&events) == PAPI_OK);
    CHECK(PAPI_add_named_event(events, "sde:::app::work") == PAPI_OK);
    CHECK(PAPI_start(events) == PAPI_OK);
    touch((void *)200);
    work += 7;
    CHECK(PAPI_stop(events, &done) == PAPI_OK && done == 7);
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
#ifdef WITH_MPI
                                             CASE(inside_mpi),
#endif
#ifdef WITH_PAPI
                                             CASE(uses_papi),
#endif
                                             {0}};
    return run_case(argc, argv, cases);
}
