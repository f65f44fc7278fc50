/* A set-up phase, then 300 steps. In the second half, rank 0 waits for rank 1. */
#include <mpi.h>
#include <perigee.h>
#include <unistd.h>

static void descend(int depth)
{
    PERIGEE_FUNCTION();
    if (depth)
        descend(depth - 1);
}

int main(int count, char **words)
{
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    perigee_region_t work = perigee_region("work", "solver|hot");
    perigee_phase_begin("set up");
    descend(3);
    perigee_phase_end("set up");
    perigee_snapshot("ready");
    for (int step = 0; step < 300; step++) {
        perigee_phase_begin_iteration("step", step);
        perigee_enter(work);
        usleep(step >= 150 && rank ? 3000 : 1000);
        perigee_context_event("step number", step);
        perigee_leave(work);
        MPI_Barrier(MPI_COMM_WORLD);
        perigee_phase_end("step");
        if (step % 100 == 99)
            perigee_snapshot("hundred");
    }
    return MPI_Finalize();
}
