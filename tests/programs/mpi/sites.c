/* Each marked line gives its function and its number of calls. */
#include <mpi.h>

static volatile int rounds = 3, result;
/* Holding a function's address gives some executables a stub with its name. */
static int (*volatile finalize)(void);

__attribute__((always_inline)) static inline void inlined(void)
{
    MPI_Barrier(MPI_COMM_WORLD); /* site: inlined 4 */
}

__attribute__((noinline)) static void apart(void)
{
    result = MPI_Barrier(MPI_COMM_WORLD); /* site: apart 3 */
}

int main(void)
{
    finalize = MPI_Finalize;
    MPI_Init(0, 0);
    MPI_Barrier(MPI_COMM_WORLD); /* site: main 1 */
    for (int i = 0; i < rounds; i++) {
        inlined();
        apart();
    }
    inlined();
    finalize();
    return 0;
}
