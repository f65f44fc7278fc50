// Two ranks wait for each other in functions whose names are as long as C++ makes them.
// -DINNER= puts them in an anonymous namespace.
#include <map>
#include <mpi.h>
#include <unistd.h>
#include <vector>

namespace structured_multigrid
{
inline namespace INNER
{
template <typename Field> struct HaloExchanger {
    void exchange_ghost_cells(const Field &, bool is_late)
    {
        usleep(is_late ? 100000 : 0);
        MPI_Barrier(MPI_COMM_WORLD);
    }

    void operator()(bool is_late)
    {
        usleep(is_late ? 100000 : 0);
        MPI_Barrier(MPI_COMM_WORLD);
    }
};
} // namespace INNER
} // namespace structured_multigrid

int main(int count, char **words)
{
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    structured_multigrid::HaloExchanger<std::map<int, std::vector<double>>> halo;
    halo.exchange_ghost_cells({}, rank == 1);
    halo(rank == 0);
    return MPI_Finalize();
}
