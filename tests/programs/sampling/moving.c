/* Built twice: as a library, and as a program that changes directory before it calls that. */
#include <mpi.h>
#include <time.h>
#include <unistd.h>

int exchange(void);

#ifdef LIBRARY
int exchange(void)
{
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 5;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
    return 1 + MPI_Barrier(MPI_COMM_WORLD);
}
#else
int main(void)
{
    if (chdir("elsewhere"))
        return 1;
    MPI_Init(NULL, NULL);
    exchange();
    return MPI_Finalize();
}
#endif
