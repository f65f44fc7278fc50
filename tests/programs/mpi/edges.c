/* Regions before MPI_Init and after MPI_Finalize, with an imbalance between them. Each rank
 * prints its number, and the seconds of its work in between. */
#include <mpi.h>
#include <perigee.h>

#include <stdio.h>
#include <unistd.h>

static void work(const char *name, int ms)
{
    PERIGEE_SCOPE(name);
    usleep((useconds_t)ms * 1000);
}

int main(int argc, char **argv)
{
    PERIGEE_FUNCTION();
    int rank;
    work("solve", 100);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const double start = PMPI_Wtime();
    work("solve", rank ? 200 : 600);
    printf("%d %f\n", rank, PMPI_Wtime() - start);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    if (rank == 0)
        work("plot", 500);
    return 0;
}
