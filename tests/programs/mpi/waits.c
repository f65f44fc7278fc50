/* In each case one rank is late, by a sleep in the region "solve", for a call in the function
 * late_call. The others wait for it in some way of MPI's. */
#include "cases.h"

#include <perigee.h>
#include <unistd.h>

#define NO_INLINE __attribute__((noinline))

enum {
    LATE_US = 300000
};

static MPI_Request requests[2];

static void solve(void)
{
    PERIGEE_SCOPE("solve");
    usleep(LATE_US);
}

static NO_INLINE void late_call(MPI_Comm comm, int peer, int tag)
{
    solve();
    CHECK(MPI_Send(out, 2, MPI_BYTE, peer, tag, comm) == MPI_SUCCESS);
}

/* Rank 2 is late; 3 waits for it, 0 for 3, and 1 for 0. */
static void chain(void)
{
    MPI_Barrier(WORLD);
    if (rank == 2) {
        late_call(WORLD, 3, 0);
        return;
    }
    MPI_Recv(in, 2, MPI_BYTE, (rank + size - 1) % size, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank != 1)
        MPI_Send(out, 2, MPI_BYTE, (rank + 1) % size, 0, WORLD);
}

/* Rank 1 sends one message at once, and one late. */
static bool sends_both(MPI_Comm comm, int peer, int first_tag)
{
    MPI_Barrier(WORLD);
    if (rank == 1) {
        MPI_Send(out, 1, MPI_BYTE, peer, first_tag, comm);
        late_call(comm, peer, 0);
    }
    return rank == 1;
}

static void receive_from(int source, int tag, MPI_Comm comm)
{
    MPI_Recv(in, 2, MPI_BYTE, source, tag, comm, MPI_STATUS_IGNORE);
}

static void reversed_waits(void)
{
    if (sends_both(WORLD, 0, 0))
        return;
    MPI_Irecv(in, 2, MPI_BYTE, 1, 0, WORLD, &requests[0]);
    MPI_Irecv(in + 2, 2, MPI_BYTE, 1, 0, WORLD, &requests[1]);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static void wildcard_posted_first(void)
{
    if (sends_both(WORLD, 0, 0))
        return;
    MPI_Irecv(in, 2, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
    MPI_Irecv(in + 2, 2, MPI_BYTE, 1, 0, WORLD, &requests[1]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
}

static void wildcard_completed_last(void)
{
    if (sends_both(WORLD, 0, 0))
        return;
    MPI_Irecv(in, 2, MPI_BYTE, MPI_ANY_SOURCE, 0, WORLD, &requests[0]);
    MPI_Irecv(in + 2, 2, MPI_BYTE, 1, 0, WORLD, &requests[1]);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static void overtaken_by_tag(void)
{
    if (sends_both(WORLD, 0, 7))
        return;
    receive_from(1, 0, WORLD);
    receive_from(1, 7, WORLD);
}

static void after_a_cancel(void)
{
    if (rank == 0) {
        MPI_Irecv(in, 2, MPI_BYTE, 1, 0, WORLD, &requests[0]);
        MPI_Cancel(&requests[0]);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    }
    if (sends_both(WORLD, 0, 0))
        return;
    receive_from(1, 0, WORLD);
    receive_from(1, 0, WORLD);
}

static void twin_communicators(void)
{
    MPI_Comm first, second;
    MPI_Comm_split(WORLD, 0, -rank, &first);
    MPI_Comm_split(WORLD, 0, -rank, &second);
    MPI_Barrier(WORLD);
    if (rank == 1) {
        MPI_Send(out, 1, MPI_BYTE, 1, 0, first);
        late_call(second, 1, 0);
    } else {
        receive_from(0, 0, second);
        receive_from(0, 0, first);
    }
}

static void persistent(void)
{
    if (sends_both(WORLD, 0, 0))
        return;
    MPI_Recv_init(in, 2, MPI_BYTE, 1, 0, WORLD, &requests[0]);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&requests[0]);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&requests[0]);
}

static void probe(void)
{
    if (sends_both(WORLD, 0, 0))
        return;
    receive_from(1, 0, WORLD);
    MPI_Probe(MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    receive_from(1, 0, WORLD);
}

static void spin(void)
{
    if (sends_both(WORLD, 0, 0))
        return;
    receive_from(1, 0, WORLD);
    MPI_Irecv(in, 2, MPI_BYTE, 1, 0, WORLD, &requests[0]);
    for (int is_done = 0; !is_done;)
        MPI_Test(&requests[0], &is_done, MPI_STATUS_IGNORE);
}

/* ---- Other kinds of wait ---- */

static void late_if(bool is_late)
{
    MPI_Barrier(WORLD);
    if (is_late)
        solve();
}

static void synchronous_send(void)
{
    late_if(rank == 1);
    if (rank == 1)
        receive_from(0, 0, WORLD);
    else
        MPI_Ssend(out, 2, MPI_BYTE, 1, 0, WORLD);
}

/* The send ends before the trace says whose message the wildcard took. */
static void synchronous_send_to_a_wildcard(void)
{
    late_if(rank == 1);
    if (rank == 1)
        MPI_Irecv(in, 2, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
    else
        MPI_Ssend(out, 2, MPI_BYTE, 1, 0, WORLD);
    MPI_Barrier(WORLD);
    if (rank == 1)
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static void late_root(void)
{
    late_if(rank == 1);
    MPI_Bcast(in, 8, MPI_BYTE, 1, WORLD);
}

static void late_leaf(void)
{
    late_if(rank == 1);
    MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, 0, WORLD);
}

static void non_blocking_collective(void)
{
    late_if(rank == 1);
    MPI_Iallreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

/* The root needs nobody, nor does a small send its receive. */
static void nobody_waits(void)
{
    late_if(rank == 1);
    MPI_Bcast(in, 8, MPI_BYTE, 0, WORLD);
    if (rank == 1)
        receive_from(0, 0, WORLD);
    else
        MPI_Send(out, 2, MPI_BYTE, 1, 0, WORLD);
}

/* ---- Longer runs ---- */

static void exchange(int rounds, useconds_t pause_us)
{
    for (int i = 0; i < rounds; i++) {
        if (rank == 1)
            receive_from(0, 0, WORLD);
        MPI_Send(out, 1, MPI_BYTE, 1 - rank, 0, WORLD);
        if (rank == 0)
            receive_from(1, 0, WORLD);
        if (rank == 0 && pause_us)
            usleep(pause_us);
    }
}

static void ping_pong(void)
{
    exchange(500, 1000);
}

/* Only the middle is in the region "step", and rank 0 takes an earlier message inside it. */
static void in_a_region(void)
{
    exchange(5, 0);
    if (rank == 1)
        MPI_Send(out, 1, MPI_BYTE, 0, 0, WORLD);
    MPI_Barrier(WORLD);
    perigee_begin("step");
    if (rank == 1) {
        late_call(WORLD, 0, 0);
    } else {
        receive_from(1, 0, WORLD);
        receive_from(1, 0, WORLD);
        solve();
    }
    MPI_Barrier(WORLD);
    perigee_end("step");
    late_if(rank == 0);
    MPI_Barrier(WORLD);
}

RUN_CASES(MPI_THREAD_SINGLE, CASE(chain), CASE(reversed_waits), CASE(wildcard_posted_first),
          CASE(wildcard_completed_last), CASE(overtaken_by_tag), CASE(after_a_cancel),
          CASE(twin_communicators), CASE(persistent), CASE(probe), CASE(spin),
          CASE(synchronous_send), CASE(synchronous_send_to_a_wildcard), CASE(late_root),
          CASE(late_leaf), CASE(non_blocking_collective), CASE(nobody_waits), CASE(ping_pong),
          CASE(in_a_region))
