/* Does a known amount of everything that the exports carry, on each of its ranks. */
#include <perigee.h>

#include <mpi.h>
#include <pthread.h>
#include <unistd.h>

enum {
    STEPS = 4,
    TINY_CALLS = 5000
};

static void *help(void *unused)
{
    PERIGEE_SCOPE("help; => me");
    perigee_event("helped", 1);
    return unused;
}

static void step(int number, int rank, int ranks)
{
    double out[3] = {0}, in[3];
    PERIGEE_SCOPE("solve");
    perigee_context_event("residual", number);
    MPI_Sendrecv(out, 3, MPI_DOUBLE, (rank + 1) % ranks, 0, in, 3, MPI_DOUBLE, MPI_ANY_SOURCE, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, ranks, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int number = 1; number <= STEPS; number++) {
        perigee_phase_begin("step");
        step(number, rank, ranks);
        perigee_phase_end("step");
        if (number == 1)
            perigee_snapshot("after one");
    }
    for (int i = 0; i < TINY_CALLS; i++) {
        perigee_begin("tiny");
        perigee_end("tiny");
    }
    pthread_t helper;
    pthread_create(&helper, NULL, help, NULL);
    pthread_join(helper, NULL);
    sleep(1); /* a run that is shorter than one interval has no timeline */
    return MPI_Finalize();
}
