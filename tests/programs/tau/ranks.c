/* TAU's calls in an MPI program. Only the last barrier is measured. */
#include <TAU.h>
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    TAU_PROFILE("main", "", TAU_DEFAULT);
    TAU_PROFILE_SET_NODE(0);
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    TAU_PROFILE_SET_NODE(rank);
    printf("%d %d\n", rank, TAU_PROFILE_GET_NODE());
    TAU_DISABLE_GROUP(TAU_MESSAGE);
    MPI_Barrier(MPI_COMM_WORLD);
    TAU_ENABLE_GROUP_NAME("MPI");
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
