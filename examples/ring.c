/* Passes a token around the ranks. It knows nothing of Perigee, like a program that cannot be
 * rebuilt; the Makefile here profiles it in each of the five ways. */
#include <mpi.h>

#include <stdio.h>

enum {
    LAPS = 10
};

int main(int argc, char **argv)
{
    int rank, ranks, token = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int lap = 0; lap < LAPS; lap++) {
        token++;
        MPI_Sendrecv_replace(&token, 1, MPI_INT, (rank + 1) % ranks, 0, (rank + ranks - 1) % ranks,
                             0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (rank == 0)
        printf("the token is %d\n", token);
    MPI_Finalize();
    return 0;
}
