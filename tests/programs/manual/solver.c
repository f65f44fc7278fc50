/* The user's program in the manual's examples. Its timer is live only with perigee-tau's flags. */
#include <TAU.h>
#include <mpi.h>
#include <unistd.h>

static void step(int ranks)
{
    int sum = 0;
    TAU_START("step");
    usleep((useconds_t)(8000 / ranks));
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    TAU_STOP("step");
}

int main(int argc, char **argv)
{
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < 4; i++)
        step(ranks);
    return MPI_Finalize();
}
