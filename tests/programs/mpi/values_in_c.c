/* The C part of values.F90. */
#include <mpi.h>

void receive_in_c(void)
{
    int in[100];
    MPI_Recv(in, 100, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
