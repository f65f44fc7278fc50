/* Heat flows along a rod that the ranks share. The higher ranks have been given more of it, which
 * the report shows as time that the others spend waiting in MPI. */
#include <mpi.h>
#include <perigee.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS = 400,
    CELLS = 200000
};

struct rod {
    double *now, *next; /* each with a ghost cell at both ends */
    int cells, left, right;
};

static void exchange_ghosts(struct rod *rod)
{
    PERIGEE_FUNCTION();
    MPI_Sendrecv(&rod->now[1], 1, MPI_DOUBLE, rod->left, 0, &rod->now[rod->cells + 1], 1,
                 MPI_DOUBLE, rod->right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&rod->now[rod->cells], 1, MPI_DOUBLE, rod->right, 0, &rod->now[0], 1, MPI_DOUBLE,
                 rod->left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Returns the sum of the changes. */
static double diffuse(struct rod *rod)
{
    PERIGEE_FUNCTION();
    double change = 0, *old = rod->now;
    for (int i = 1; i <= rod->cells; i++) {
        rod->next[i] = (old[i - 1] + 2 * old[i] + old[i + 1]) / 4;
        change += fabs(rod->next[i] - old[i]);
    }
    rod->now = rod->next;
    rod->next = old;
    return change;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    perigee_begin("set up");
    struct rod rod = {.cells = CELLS * (2 + rank),
                      .left = rank > 0 ? rank - 1 : MPI_PROC_NULL,
                      .right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL};
    double *memory = calloc(2 * ((size_t)rod.cells + 2), sizeof *memory);
    if (!memory)
        return MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    rod.now = memory;
    rod.next = memory + rod.cells + 2;
    for (int i = 1; i <= rod.cells; i++)
        rod.now[i] = 1 + i % 100;
    perigee_metadata_integer("cells", rod.cells);
    perigee_end("set up");

    double change = 0;
    perigee_region_t step = perigee_region("step", "solver");
    for (int i = 0; i < STEPS; i++) {
        perigee_enter(step);
        exchange_ghosts(&rod);
        change = diffuse(&rod);
        MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        perigee_leave(step);
    }
    if (rank == 0)
        printf("the last of %d steps changed the rod by %.0f\n", STEPS, change);
    free(memory);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
