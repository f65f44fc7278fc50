/* Rank 1 polls in MPI while rank 0 computes. */
#include "spin.h"

#include <mpi.h>

static __attribute__((noinline)) void compute(void)
{
    SPIN(0.3);
}

int main(int count, char **words)
{
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        compute();
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}
