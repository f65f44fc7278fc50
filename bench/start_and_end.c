/* The instants, in ms, at which an MPI rank starts, enters and leaves MPI_Init and MPI_Finalize,
 * and is gone. What a preloaded tool adds lies between them.
 *
 * Those two calls vary by more than that from run to run. So, built AS_LIBRARY, this stands between
 * the tool and MPI, to tell their own time apart. The rank runs as a child, so that its loading and
 * its exit handlers are inside the measurement. */
#include "timing.h"

#include <mpi.h>
#include <sys/wait.h>
#include <unistd.h>

static void note(const char *instant)
{
    printf("%s %f\n", instant, now_ns() / 1e6);
    fflush(stdout);
}

#ifdef AS_LIBRARY

int MPI_Init(int *argc, char ***argv)
{
    note("init");
    int result = PMPI_Init(argc, argv);
    note("initialized");
    return result;
}

int MPI_Finalize(void)
{
    note("finalize");
    int result = PMPI_Finalize();
    note("finalized");
    return result;
}

#else

int main(int argc, char **argv)
{
    if (argc == 1)
        return MPI_Init(&argc, &argv) || MPI_Finalize();
    note("start");
    if (fork() == 0) {
        setenv("LD_PRELOAD", argv[1], 1);
        execl(argv[0], argv[0], NULL);
        return EXIT_FAILURE;
    }
    int status;
    wait(&status);
    note("gone");
    return status != 0;
}

#endif
