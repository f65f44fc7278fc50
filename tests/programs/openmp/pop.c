/* The worked hybrid case of the POP model, in units of 0.1 s: the threads work for (8, 4) and
 * (6, 2), the ranks are outside MPI for 9 and 7, and the whole takes 10. A sleep may take longer,
 * so each rank prints those four times as it measured them. With an argument, the same parallel
 * region also runs before MPI_Init and after MPI_Finalize, with more threads and other work. */
#include <mpi.h>
#include <omp.h>

#include <stdio.h>
#include <unistd.h>

static double worked[3];

static void work(int units)
{
    double start = omp_get_wtime();
    usleep((useconds_t)units * 100000);
    worked[omp_get_thread_num()] += omp_get_wtime() - start;
}

static __attribute__((noinline)) void work_in_team(int threads, int first, int others)
{
#pragma omp parallel num_threads(threads)
    work(omp_get_thread_num() ? others : first);
}

/* Stands in for a slow network, since its time is inside MPI. */
static void slow(void *from, void *to, int *count, MPI_Datatype *type)
{
    (void)from, (void)to, (void)count, (void)type;
    usleep(100000);
}

int main(int count, char **words)
{
    (void)words;
    int rank, level, value = 0;
    MPI_Op operation;
    work_in_team(2, 0, 0); /* starts the runtime */
    if (count > 1)
        work_in_team(3, 0, 4);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    double start = omp_get_wtime();
    worked[0] = worked[1] = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Op_create(slow, 1, &operation);
    work_in_team(2, 0, 1);
    work_in_team(2, 6 - 2 * rank, 3 - 2 * rank);
    work(2);
    double outside_mpi = omp_get_wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, operation, MPI_COMM_WORLD);
    printf("%f %f %f %f\n", worked[0], worked[1], outside_mpi, omp_get_wtime() - start);
    MPI_Finalize();
    if (count > 1)
        work_in_team(3, 4, 1);
}
