/* Programs whose traces are known by heart, for the exports. */
#include "../cases.h"

#include <mpi.h>
#include <perigee.h>
#include <pthread.h>

static char out[4096], in[4096];

static int start(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

static void pass_round(int rank)
{
    MPI_Request requests[2];
    MPI_Irecv(in, 100, MPI_BYTE, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, 10 + rank, MPI_BYTE, (rank + 1) % 3, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void poll_in_vain(void)
{
    MPI_Request request;
    MPI_Irecv(in, 1, MPI_BYTE, MPI_ANY_SOURCE, 99, MPI_COMM_WORLD, &request);
    for (int i = 0, flag; i < 500; i++)
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* World rank 2 is rank 0 here. */
static void talk_backwards(int rank)
{
    MPI_Comm backwards;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &backwards);
    if (rank == 2)
        MPI_Send(out, 20, MPI_BYTE, 2, 2, backwards);
    if (rank == 0)
        MPI_Recv(in, 20, MPI_BYTE, 0, 2, backwards, MPI_STATUS_IGNORE);
    MPI_Bcast(out, 30, MPI_BYTE, 0, backwards);
}

/* Between ranks 0 and 1 on one side, and rank 2 on the other. */
static void talk_across(int rank)
{
    MPI_Comm side, across;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 2, rank, &side);
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, rank == 2 ? 0 : 2, 7, &across);
    if (rank == 1)
        MPI_Send(out, 40, MPI_BYTE, 0, 3, across);
    if (rank == 2)
        MPI_Recv(in, 40, MPI_BYTE, 1, 3, across, MPI_STATUS_IGNORE);
    MPI_Scatter(out, 8, MPI_BYTE, in, 8, MPI_BYTE, (int[]){MPI_PROC_NULL, MPI_ROOT, 1}[rank],
                across);
}

/* For three ranks. */
static void everything(void)
{
    int rank = start();
    perigee_begin("r\xc3\xa9gion <\"&\x1b\xff\n>");
    pass_round(rank);
    perigee_end("r\xc3\xa9gion <\"&\x1b\xff\n>");
    poll_in_vain();
    talk_backwards(rank);
    talk_across(rank);
    MPI_Send(out, 1, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);

    MPI_Request request;
    MPI_Iallreduce(out, in, 4, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Comm ring;
    MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){3}, (int[]){1}, 0, &ring);
    MPI_Neighbor_alltoall(out, 25, MPI_BYTE, in, 25, MPI_BYTE, ring);
    MPI_Finalize();
}

/* Its argument is this program. */
static void spawns(void)
{
    MPI_Comm other;
    start();
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL) {
        MPI_Comm_spawn(case_argument, (char *[]){"spawns", NULL}, 1, MPI_INFO_NULL, 0,
                       MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
        MPI_Send(out, 60, MPI_BYTE, 0, 0, other);
    } else {
        MPI_Recv(in, 60, MPI_BYTE, 0, 0, other, MPI_STATUS_IGNORE);
    }
    MPI_Comm_disconnect(&other);
    MPI_Finalize();
}

static void *visit_once(void *name)
{
    perigee_begin(name);
    perigee_end(name);
    return NULL;
}

static void visits(void)
{
    for (long i = 0; i < case_number(); i++)
        visit_once("step");
}

static void threads(void)
{
    for (long i = 0; i < case_number(); i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, visit_once, "work") == 0);
        pthread_join(thread, NULL);
    }
}

static void gaps(void)
{
    for (int i = 0; i < 3; i++) {
        visit_once("wanted");
        visit_once("unwanted");
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(everything), CASE(spawns), CASE(visits),
                                             CASE(threads),    CASE(gaps),   {0}};
    return run_case(argc, argv, cases);
}
