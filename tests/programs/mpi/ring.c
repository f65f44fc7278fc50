/* ring.F90 and ring.py make the same calls. */
#include <mpi.h>
#include <stdio.h>

#ifndef __clang__
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif

int main(void)
{
    int rank, size, count, out[100] = {0}, in[100];
    MPI_Request requests[2];
    MPI_Status status;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    for (int lap = 0; lap < 3; lap++) {
        MPI_Irecv(in, 100, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Send(out, 10 * (rank + 1), MPI_INT, next, 0, MPI_COMM_WORLD);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    }
    MPI_Isend(out, 5, MPI_INT, next, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(in, 100, MPI_INT, previous, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Sendrecv(out, 2, MPI_INT, next, 2, in, 100, MPI_INT, previous, 2, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_INT, &count);

    in[rank] = rank + 1;
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 1, MPI_INT, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, in, size, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d %d\n", count, in[size - 1]);
    MPI_Finalize();
    return 0;
}
