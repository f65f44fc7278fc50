/* The worked cases of the POP model. Work is a sleep, and a unit of it the second argument, in ms.
 * Each rank prints the seconds that it worked, and those that the case took. */
#include "cases.h"

#include <unistd.h>

static double worked, took;

/* After MPI_Finalize, since a write may cost the rank its CPU. */
__attribute__((destructor)) static void tell(void)
{
    printf("%f %f\n", worked, took);
}

static void sleep_for(double units)
{
    usleep((useconds_t)(units * 1000 * strtod(variant, NULL)));
}

static void work(double units)
{
    const double start = PMPI_Wtime();
    sleep_for(units);
    worked += PMPI_Wtime() - start;
}

static void staircase(void)
{
    work(rank + 1);
    MPI_Barrier(WORLD);
}

static void token(void)
{
    if (rank > 0)
        MPI_Recv(NULL, 0, MPI_INT, rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
    work(1);
    if (rank + 1 < size)
        MPI_Send(NULL, 0, MPI_INT, rank + 1, 0, WORLD);
    MPI_Barrier(WORLD);
}

static void swapped(void)
{
    work(rank == 0 ? 2 : 1);
    MPI_Barrier(WORLD);
    work(rank == 0 ? 1 : 2);
    MPI_Barrier(WORLD);
}

static void slow_network(void *from, void *to, int *count, MPI_Datatype *type)
{
    (void)from, (void)to, (void)count, (void)type;
    sleep_for(0.5);
}

/* The reduction's operator stands in for a slow network: its time is inside MPI. */
static void exchange(void)
{
    MPI_Op slow;
    int value = 0;
    MPI_Op_create(slow_network, 1, &slow);
    work(2);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, slow, WORLD);
    MPI_Op_free(&slow);
}

#define TIMED(name)                        \
    static void timed_##name(void)         \
    {                                      \
        const double start = PMPI_Wtime(); \
        name();                            \
        took = PMPI_Wtime() - start;       \
    }

TIMED(staircase)
TIMED(token)
TIMED(swapped)
TIMED(exchange)

RUN_CASES(MPI_THREAD_SINGLE, {"staircase", timed_staircase}, {"token", timed_token},
          {"swapped", timed_swapped}, {"exchange", timed_exchange})
