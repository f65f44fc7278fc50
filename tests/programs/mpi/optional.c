/* Uses MPI only if it has been linked with one. */
#include <stdio.h>

int MPI_Init(int *argc, char ***argv) __attribute__((weak));
int MPI_Finalize(void) __attribute__((weak));
void mpi_barrier_(void) __attribute__((weak));

/* A reference in data, beside those in the GOT. */
static int (*volatile finalize)(void) = MPI_Finalize;

int main(void)
{
    if (MPI_Init) {
        MPI_Init(NULL, NULL);
        finalize();
    }
    puts(MPI_Init || finalize || mpi_barrier_ ? "parallel" : "serial");
    return 0;
}
