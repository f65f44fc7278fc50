/* Each rank sends a byte to the next, and prints its host and the variables that are named. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, size;
    char byte = 0, host[256];
    MPI_Init(&argc, &argv);
    /* One write, so that the ranks do not cut into one another's lines. */
    static char pending[BUFSIZ];
    setvbuf(stdout, pending, _IOFBF, sizeof pending);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Sendrecv_replace(&byte, 1, MPI_BYTE, (rank + 1) % size, 0, MPI_ANY_SOURCE, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    gethostname(host, sizeof host);
    printf("%s", host);
    for (int i = 1; i < argc; i++)
        printf(" %s", getenv(argv[i]) ? getenv(argv[i]) : "unset");
    printf("\n");
    MPI_Finalize();
    return 0;
}
