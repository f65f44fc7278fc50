/* Regions in a member function, for their names. */
#include <cstdio>

namespace mesh
{
struct Grid {
    int cells = 0;
    void relax();
};

void Grid::relax()
{
#pragma omp parallel num_threads(2)
    __atomic_add_fetch(&cells, 1, __ATOMIC_RELAXED);
#pragma omp parallel num_threads(2)
    __atomic_add_fetch(&cells, 2, __ATOMIC_RELAXED);
}
} // namespace mesh

int main()
{
    mesh::Grid grid;
    grid.relax();
    std::printf("%d\n", grid.cells);
}
