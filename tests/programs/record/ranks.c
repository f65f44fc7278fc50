/* An MPI program that only meets at a barrier. With -DSETS_KEY, rank 1 sets a key. */
#include <mpi.h>
#ifdef SETS_KEY
#include <TAU.h>
#endif

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#ifdef SETS_KEY
    TAU_METADATA("solver", "cg");
    if (rank == 1)
        TAU_METADATA("only on one", "from rank 1");
#endif
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
