// An error handler that throws.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <cstdio>
#include <unistd.h>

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

// With an argument, Perigee does not see the handler being made.
int main(int argc, char **)
{
    MPI_Errhandler handler;
    int caught = 0;
    double until_caught = 0;
    MPI_Init(nullptr, nullptr);
    (argc > 1 ? PMPI_Comm_create_errhandler : MPI_Comm_create_errhandler)(solver::raise, &handler);
    PMPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    for (int i = 0; i < 3; i++) {
        double start = MPI_Wtime();
        try {
            MPI_Send(&i, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
        } catch (int) {
            until_caught += MPI_Wtime() - start;
            usleep(20000);
            solver::recover(++caught);
        }
    }
    std::printf("%.9f\n", until_caught);
    MPI_Finalize();
    return caught != 3;
}
