#include "mpi/clock_offset.h"

#include "mpi/library.h"
#include "probes/trace/calls.h"

enum {
    EXCHANGES = 16 /* of which the quickest counts */
};

struct offset {
    int64_t ns, error_ns;
};

static int64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* The first message of all tells the other to begin, so that rank 0 is asked by one at a time. */
static void tell_the_time(MPI_Comm leaders, int other)
{
    for (int i = 0; i <= EXCHANGES; i++) {
        int64_t now_ns = monotonic_ns();
        mpi.Send(&now_ns, sizeof now_ns, (MPI_Datatype)mpi.byte, other, 0, leaders);
        if (i < EXCHANGES)
            mpi.Recv(NULL, 0, (MPI_Datatype)mpi.byte, other, 0, leaders, MPI_STATUS_IGNORE);
    }
}

static struct offset ask_the_time(MPI_Comm leaders)
{
    struct offset best = {0, INT64_MAX};
    for (int i = 0; i <= EXCHANGES; i++) {
        int64_t asked_ns = monotonic_ns(), told_ns = 0;
        if (i)
            mpi.Send(NULL, 0, (MPI_Datatype)mpi.byte, 0, 0, leaders);
        mpi.Recv(&told_ns, sizeof told_ns, (MPI_Datatype)mpi.byte, 0, 0, leaders,
                 MPI_STATUS_IGNORE);
        int64_t half_ns = (monotonic_ns() - asked_ns) / 2;
        if (i && half_ns < best.error_ns)
            best = (struct offset){told_ns - (asked_ns + half_ns), half_ns};
    }
    return best;
}

static int rank_in(MPI_Comm comm)
{
    int rank = 0;
    mpi.Comm_rank(comm, &rank);
    return rank;
}

void measure_clock_offset(struct thread *thread)
{
    MPI_Comm world = (MPI_Comm)mpi.world, node, leaders;
    mpi.Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, (MPI_Info)mpi.no_info, &node);
    bool is_leader = rank_in(node) == 0;
    mpi.Comm_split(world, is_leader ? 0 : MPI_UNDEFINED, 0, &leaders);
    struct offset offset = {0};
    if (is_leader) {
        int nodes = 1;
        mpi.Comm_size(leaders, &nodes);
        if (rank_in(leaders))
            offset = ask_the_time(leaders);
        for (int other = 1; other < nodes && rank_in(leaders) == 0; other++)
            tell_the_time(leaders, other);
        mpi.Comm_free(&leaders);
    }
    mpi.Bcast(&offset, sizeof offset, (MPI_Datatype)mpi.byte, 0, node);
    mpi.Comm_free(&node);
    perigee_core_trace_define(thread, DEFINE_CLOCK_OFFSET, offset.ns, offset.error_ns, 0);
}
