/* Hangs: the last rank waits for a message that rank 0 never sends, while the others wait for it
 * in a reduction. Start it under perigee run, and look at it with perigee watch. */
#include <mpi.h>
#include <perigee.h>

int main(int argc, char **argv)
{
    int rank, ranks, value = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    perigee_begin("balance");
    if (rank == ranks - 1)
        MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    perigee_end("balance");
    MPI_Finalize();
    return 0;
}
