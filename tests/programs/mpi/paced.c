/* Rank 0 sends rank 1 ten messages, a tenth of a second apart. */
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static char message[4096];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 10; i++) {
        if (rank == 0) {
            usleep(100000);
            MPI_Send(message, sizeof message, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(message, sizeof message, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    return MPI_Finalize();
}
