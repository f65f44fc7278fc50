// An error handler that throws.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

namespace solver
{
static void raise(MPI_Comm *, int *code, ...)
{
    throw *code;
}

__attribute__((noinline)) void recover(int value)
{
    MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
}
} // namespace solver

int main()
{
    MPI_Errhandler handler;
    int caught = 0;
    MPI_Init(nullptr, nullptr);
    PMPI_Comm_create_errhandler(solver::raise, &handler);
    PMPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    for (int i = 0; i < 3; i++) {
        try {
            MPI_Send(&i, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
        } catch (int) {
            solver::recover(++caught);
        }
    }
    MPI_Finalize();
    return caught != 3;
}
