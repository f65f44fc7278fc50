/* Two ranks make calls that are known by construction. Then rank 1 ends in the way that is named,
 * inside "outer => inner", while rank 0 waits for it in MPI_Recv inside "outer". */
#include <mpi.h>
#include <perigee.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    STEPS = 100
};

static void die(const char *how)
{
    int value = 0;
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(how, "segv") == 0)
        *(volatile int *)sizeof value = 1;
    if (strcmp(how, "term") == 0)
        raise(SIGTERM);
    if (strcmp(how, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (strcmp(how, "error") == 0)
        MPI_Send(&value, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
    if (strcmp(how, "_exit") == 0)
        _exit(3);
    exit(4);
}

int main(int argc, char **argv)
{
    int rank, value = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    perigee_metadata_integer("steps", STEPS);
    perigee_begin("outer");
    for (int step = 0; step < STEPS; step++) {
        PERIGEE_SCOPE("step");
        MPI_Sendrecv_replace(&value, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
    }
    if (rank == 0) {
        MPI_Recv(&value, 1, MPI_INT, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return EXIT_FAILURE;
    }
    perigee_begin("inner");
    /* Rank 0 gets into its receive meanwhile. A second argument names a file to wait for. */
    if (argc == 2)
        usleep(500000);
    while (argc > 2 && access(argv[2], F_OK))
        usleep(2000);
    die(argv[1]);
}
