/* The time that a preloaded tool adds to the start and end of an MPI rank, printed in ms.
 *
 * MPI_Init and MPI_Finalize vary by more than that from run to run. So, built AS_LIBRARY, this
 * stands between the tool and MPI, as the next definition of both, and takes their own time out.
 * The rank runs as a child, so that its loading and its exit handlers are inside the measurement.
 */
#include "timing.h"

#include <mpi.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef AS_LIBRARY

static double ns_in_mpi;

int MPI_Init(int *argc, char ***argv)
{
    double start = now_ns();
    int result = PMPI_Init(argc, argv);
    ns_in_mpi += now_ns() - start;
    return result;
}

int MPI_Finalize(void)
{
    double start = now_ns();
    int result = PMPI_Finalize();
    printf("in_mpi %f\n", (ns_in_mpi + now_ns() - start) / 1e6);
    return result;
}

#else

int main(int argc, char **argv)
{
    if (argc == 1)
        return MPI_Init(&argc, &argv) || MPI_Finalize();
    double start = now_ns();
    if (fork() == 0) {
        setenv("LD_PRELOAD", argv[1], 1);
        execl(argv[0], argv[0], NULL);
        return EXIT_FAILURE;
    }
    int status;
    wait(&status);
    printf("whole %f\n", (now_ns() - start) / 1e6);
    return status != 0;
}

#endif
