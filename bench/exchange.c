/* For the speed of reading a trace that is nothing but messages: ROUNDS halo exchanges, each of
 * which is three calls and four operations on each rank. */
#include <mpi.h>

enum {
    ROUNDS = 500000
};

int main(int argc, char **argv)
{
    int rank;
    double out = 0, in;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Request requests[2];
        MPI_Irecv(&in, 1, MPI_DOUBLE, rank ^ 1, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(&out, 1, MPI_DOUBLE, rank ^ 1, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    return MPI_Finalize();
}
