/* The worked hybrid case of the POP model, in units of 0.2 s: the threads work for (8, 4) and
 * (6, 2), the ranks are outside MPI for 9 and 7, and the whole takes 10. */
#include <mpi.h>
#include <omp.h>

#include <unistd.h>

static void work(int units)
{
    usleep((useconds_t)units * 200000);
}

/* Stands in for a slow network, since its time is inside MPI. */
static void slow(void *from, void *to, int *count, MPI_Datatype *type)
{
    (void)from, (void)to, (void)count, (void)type;
    work(1);
}

int main(void)
{
    int rank, level, value = 0;
    MPI_Op operation;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Op_create(slow, 1, &operation);
#pragma omp parallel num_threads(2)
    work(omp_get_thread_num());
#pragma omp parallel num_threads(2)
    work(omp_get_thread_num() ? 3 - 2 * rank : 6 - 2 * rank);
    work(2);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, operation, MPI_COMM_WORLD);
    MPI_Finalize();
}
