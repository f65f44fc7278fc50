/* What only a trace can get wrong. */
#include "cases.h"

#include <sys/resource.h>
#include <unistd.h>

/* Four ranks make communicators in every way. Each has one barrier, and no two are the same. */
static void communicators(void)
{
    MPI_Comm made[16], *next = made, half, inter;
    MPI_Group world, pair;
    MPI_Request request;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){3, 0}, &pair);
    MPI_Comm_split(WORLD, rank % 2, -rank, &half);
    MPI_Intercomm_create(half, 0, WORLD, 3 - rank % 2, 0, &inter);
    for (int i = 0; i < 2; i++) {
        MPI_Comm_dup(WORLD, next++);
        MPI_Comm_create(WORLD, pair, next++);
        if (rank % 3 == 0)
            MPI_Comm_create_group(WORLD, pair, 0, next++);
    }
    MPI_Comm_idup(half, next++, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){0, 0}, 0, next++);
    MPI_Cart_sub(next[-1], (int[]){1, 0}, next);
    next++;
    MPI_Comm_dup(inter, next++);
    MPI_Intercomm_merge(inter, rank % 2, next++);
    MPI_Comm_dup(MPI_COMM_SELF, next++);
    *next++ = half;
    *next++ = inter;
    while (next-- > made) {
        if (*next != MPI_COMM_NULL) {
            MPI_Barrier(*next);
            MPI_Comm_free(next);
        }
    }
}

/* Two ranks of one job meet as strangers would. */
static void port(void)
{
    char name[MPI_MAX_PORT_NAME] = "";
    MPI_Comm inter;
    if (rank == 0)
        MPI_Open_port(MPI_INFO_NULL, name);
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, WORLD);
    (rank ? MPI_Comm_connect : MPI_Comm_accept)(name, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter);
    MPI_Sendrecv(out, 3, MPI_BYTE, 0, 0, in, 3, MPI_BYTE, 0, 0, inter, MPI_STATUS_IGNORE);
    MPI_Comm_disconnect(&inter);
}

static void send_to_self(int bytes, int tag)
{
    MPI_Request request;
    MPI_Isend(out, bytes, MPI_BYTE, 0, tag, WORLD, &request);
    MPI_Recv(in, sizeof in, MPI_BYTE, 0, tag, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* 20,000 rounds of two polls that find nothing; then one of each that finds something. */
static void polls(void)
{
    MPI_Request request;
    int is_found;
    MPI_Irecv(in, 9, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    for (int i = 0; i < 20000; i++) {
        MPI_Test(&request, &is_found, MPI_STATUS_IGNORE);
        MPI_Iprobe(0, 2, WORLD, &is_found, MPI_STATUS_IGNORE);
    }
    MPI_Ssend(out, 5, MPI_BYTE, 0, 1, WORLD);
    MPI_Test(&request, &is_found, MPI_STATUS_IGNORE);
    CHECK(is_found);
    MPI_Isend(out, 6, MPI_BYTE, 0, 2, WORLD, &request);
    MPI_Probe(0, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Iprobe(0, 2, WORLD, &is_found, MPI_STATUS_IGNORE);
    MPI_Recv(in, 9, MPI_BYTE, 0, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Rank 1 sends 10, 11, ... bytes with one tag. Rank 0 loses all but the last, each in a way. */
static void lost_receives(void)
{
    MPI_Request request;
    MPI_Message message;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (rank == 0) {
        /* This one takes no message. */
        MPI_Irecv(in, 99, MPI_BYTE, 1, 0, WORLD, &request);
        MPI_Cancel(&request);
        MPI_Request_free(&request);
    }
    MPI_Barrier(WORLD);
    for (int i = 0; rank == 1 && i < 7; i++)
        MPI_Send(out, 10 + i, MPI_BYTE, 0, 0, WORLD);
    if (rank == 1)
        return;
    CHECK(MPI_Recv(in, 1, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE));
    CHECK(MPI_Recv(in, 1, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE));
    MPI_Irecv(in, 1, MPI_BYTE, MPI_ANY_SOURCE, 0, WORLD, &request);
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    MPI_Mprobe(1, 0, WORLD, &message, MPI_STATUS_IGNORE);
    CHECK(MPI_Mrecv(in, 1, MPI_BYTE, &message, MPI_STATUS_IGNORE));
    MPI_Recv_init(in, 1, MPI_BYTE, 1, 0, WORLD, &request);
    MPI_Start(&request);
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    MPI_Irecv(in + 100, 99, MPI_BYTE, 1, 0, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Recv(in, 99, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

/* Three messages in each of 5 steps. The odd steps are paused. */
static void pauses(void)
{
    for (int step = 0; step < 5; step++) {
        MPI_Pcontrol(step % 2 == 0);
        for (int i = 0; i < 3; i++)
            send_to_self(step, i == 2);
        MPI_Barrier(WORLD);
    }
}

/* More tags than can be counted, in a pause. The variant "on" has a message after that. */
static void tags(void)
{
    MPI_Pcontrol(0);
    for (int tag = 0; tag < 40000; tag++)
        send_to_self(1, tag);
    MPI_Pcontrol(strcmp(variant, "on") == 0);
    send_to_self(1, 39999);
}

/* More sends than are followed, which nobody waits for; then a receive of 7 bytes. */
static void unawaited(void)
{
    MPI_Request request;
    MPI_Pcontrol(0);
    for (int i = 0; i < 270000; i++) {
        MPI_Isend(out, 0, MPI_BYTE, 0, 0, WORLD, &request);
        PMPI_Recv(in, 0, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Pcontrol(1);
    MPI_Irecv(in, 7, MPI_BYTE, 0, 1, WORLD, &request);
    MPI_Send(out, 7, MPI_BYTE, 0, 1, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* Prints how many KiB it grew by, over 100,000 communicators and 2,000,000 requests. */
static void churn(void)
{
    long before = 0;
    for (int round = 0; round < 101000; round++) {
        MPI_Comm comm;
        MPI_Request requests[20];
        before = round == 1000 ? peak_kib() : before;
        MPI_Comm_dup(WORLD, &comm);
        for (int i = 0; i < 20; i += 2) {
            MPI_Irecv(in + i, 1, MPI_BYTE, 0, i, comm, &requests[i]);
            MPI_Isend(out, 1, MPI_BYTE, 0, i, comm, &requests[i + 1]);
        }
        MPI_Waitall(20, requests, MPI_STATUSES_IGNORE);
        MPI_Comm_free(&comm);
    }
    printf("%ld\n", peak_kib() - before);
}

static void hang(void)
{
    send_to_self(1, 0);
    printf("%d\n", (int)getpid());
    fflush(stdout);
    MPI_Recv(in, 1, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

RUN_CASES(MPI_THREAD_SINGLE, CASE(communicators), CASE(port), CASE(polls), CASE(lost_receives),
          CASE(pauses), CASE(tags), CASE(unawaited), CASE(churn), CASE(hang))
