/* The program behind tests/released. It does a known amount of everything that is stored, on two
 * ranks. With an argument it is killed at the end. */
#include <fcntl.h>
#include <mpi.h>
#include <perigee.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    STEPS = 10,
    HALO_BYTES = 800,
    RECORD_BYTES = 100,
    KEPT_BYTES = 4096,
};

static void *volatile kept;

static __attribute__((noinline)) void compute(void)
{
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 50;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static void step(int rank, int number, int file)
{
    static char out[HALO_BYTES], in[HALO_BYTES];
    perigee_phase_begin_iteration("step", number);
    perigee_enter(perigee_region("solve", "solver"));
    compute();
    kept = malloc(KEPT_BYTES);
#pragma omp parallel num_threads(2)
    usleep(1000);
    usleep(rank == 1 ? 50000 : 0);
    perigee_end("solve");
    MPI_Sendrecv(out, HALO_BYTES, MPI_BYTE, 1 - rank, 0, in, HALO_BYTES, MPI_BYTE, 1 - rank, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    perigee_event("residual", number);
    if (write(file, out, RECORD_BYTES) != RECORD_BYTES)
        abort();
    perigee_phase_end("step");
}

int main(int argc, char **argv)
{
    int rank, level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    perigee_metadata("mesh", "fine & <small>");
    int file = open(rank ? "second.dat" : "first.dat", O_WRONLY | O_CREAT | O_TRUNC, 0644);
    for (int number = 1; number <= STEPS; number++) {
        step(rank, number, file);
        if (number == STEPS / 2)
            perigee_snapshot("half");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 1) {
        sleep(2); /* for the trace to be written */
        raise(SIGKILL);
    }
    return MPI_Finalize();
}
