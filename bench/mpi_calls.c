/* The time that a preloaded tool adds to an MPI call, against two bare reads of the clock.
 *
 * Blocks that call PMPI_x, which no tool sees, alternate with blocks that call MPI_x. Each line of
 * output has the median difference for a call: "case ns ratio". Run it on two ranks. */
#include "timing.h"

#include <mpi.h>

enum {
    CALLS = 2000,
    MPI_ROUNDS = 101
};

static int rank, peer;
static MPI_Request never;
static double out[2], in[2];

/* Each case returns the calls that lie on the path that is timed. */
#define CASES(prefix)                                                                         \
    static long test_##prefix(void)                                                           \
    {                                                                                         \
        for (int flag, i = 0; i < CALLS; i++)                                                 \
            prefix##_Test(&never, &flag, MPI_STATUS_IGNORE);                                  \
        return CALLS;                                                                         \
    }                                                                                         \
    static long iprobe_##prefix(void)                                                         \
    {                                                                                         \
        for (int flag, i = 0; i < CALLS; i++)                                                 \
            prefix##_Iprobe(peer, 98, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);              \
        return CALLS;                                                                         \
    }                                                                                         \
    static long allreduce_##prefix(void)                                                      \
    {                                                                                         \
        for (int i = 0; i < CALLS; i++)                                                       \
            prefix##_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);              \
        return CALLS;                                                                         \
    }                                                                                         \
    static long ping_pong_##prefix(void)                                                      \
    {                                                                                         \
        for (int i = 0; i < CALLS; i++) {                                                     \
            if (i % 2 == rank)                                                                \
                prefix##_Send(out, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);                   \
            else                                                                              \
                prefix##_Recv(in, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); \
        }                                                                                     \
        return CALLS;                                                                         \
    }                                                                                         \
    static long halo_##prefix(void)                                                           \
    {                                                                                         \
        for (int i = 0; i < CALLS / 5; i++) {                                                 \
            MPI_Request requests[4];                                                          \
            for (int side = 0; side < 2; side++)                                              \
                prefix##_Irecv(&in[side], 1, MPI_DOUBLE, peer, side, MPI_COMM_WORLD,          \
                               &requests[side]);                                              \
            for (int side = 0; side < 2; side++)                                              \
                prefix##_Isend(&out[side], 1, MPI_DOUBLE, peer, side, MPI_COMM_WORLD,         \
                               &requests[2 + side]);                                          \
            prefix##_Waitall(4, requests, MPI_STATUSES_IGNORE);                               \
        }                                                                                     \
        return CALLS;                                                                         \
    }

CASES(MPI)
CASES(PMPI)

static double ns_together(long (*block)(void))
{
    PMPI_Barrier(MPI_COMM_WORLD);
    return ns_each(block);
}

static void compare_calls(const char *name, long (*bare)(void), long (*measured)(void))
{
    double costs[MPI_ROUNDS], ratios[MPI_ROUNDS];
    ns_together(measured);
    for (int i = 0; i < MPI_ROUNDS; i++) {
        double floor_ns = ns_together(two_clock_reads), bare_ns = ns_together(bare);
        costs[i] = ns_together(measured) - bare_ns;
        ratios[i] = costs[i] / floor_ns;
    }
    if (rank == 0)
        printf("%s %.1f %.3f\n", name, median(costs, MPI_ROUNDS), median(ratios, MPI_ROUNDS));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
    double unused;
    MPI_Irecv(&unused, 1, MPI_DOUBLE, peer, 99, MPI_COMM_WORLD, &never);
    compare_calls("test", test_PMPI, test_MPI);
    compare_calls("iprobe", iprobe_PMPI, iprobe_MPI);
    compare_calls("allreduce", allreduce_PMPI, allreduce_MPI);
    compare_calls("ping_pong", ping_pong_PMPI, ping_pong_MPI);
    compare_calls("halo", halo_PMPI, halo_MPI);
    MPI_Cancel(&never);
    MPI_Wait(&never, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
