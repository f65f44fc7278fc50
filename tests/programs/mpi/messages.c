/* Point-to-point calls. Rank 0 sends and rank 1 receives, unless a case says otherwise. */
#define _GNU_SOURCE
#include "cases.h"

#include <sys/mman.h>
#include <unistd.h>

static void send_to(int peer, int bytes, int tag, MPI_Comm comm)
{
    MPI_Send(out, bytes, MPI_BYTE, peer, tag, comm);
}

/* Each tag has 1000 bytes of room. */
static MPI_Request post(int source, int tag, MPI_Comm comm)
{
    MPI_Request request;
    MPI_Irecv(in + 1000 * tag, 1000, MPI_BYTE, source, tag, comm, &request);
    return request;
}

static void await_unseen(MPI_Request request)
{
    for (int flag = 0; !flag;)
        PMPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
}

/* Messages of 1, 2, 4... bytes, so that a total tells which were credited. */
static void completion(void)
{
    if (rank == 0) {
        for (int tag = 0; tag < 9; tag++)
            send_to(1, 1 << tag, tag, WORLD);
        for (int tag = 20; tag < 40; tag++)
            send_to(1, 512, tag, WORLD);
        MPI_Barrier(WORLD);
        send_to(1, 700, 9, WORLD);
        return;
    }
    MPI_Status room[20];
    bool ignores = !strcmp(variant, "ignored");
    MPI_Status *one = ignores ? MPI_STATUS_IGNORE : room;
    MPI_Status *all = ignores ? MPI_STATUSES_IGNORE : room;
    MPI_Request late = post(0, 9, WORLD), ready[9], many[20];
    for (int tag = 0; tag < 9; tag++)
        await_unseen(ready[tag] = post(0, tag, WORLD));
    int flag, index, count, indices[3];

    MPI_Test(&late, &flag, one);
    CHECK(!flag);
    MPI_Testall(2, (MPI_Request[]){late, ready[0]}, &flag, all);
    CHECK(!flag);
    MPI_Testany(1, &late, &index, &flag, one);
    MPI_Testsome(1, &late, &count, indices, all);
    CHECK(!flag && count == 0);

    MPI_Wait(&ready[0], one);
    MPI_Test(&ready[1], &flag, one);
    MPI_Waitany(3, (MPI_Request[]){late, MPI_REQUEST_NULL, ready[2]}, &index, one);
    CHECK(index == 2);
    MPI_Testany(2, (MPI_Request[]){ready[3], late}, &index, &flag, one);
    MPI_Waitsome(3, (MPI_Request[]){late, ready[4], ready[5]}, &count, indices, all);
    CHECK(count == 2);
    MPI_Testsome(3, (MPI_Request[]){ready[6], late, MPI_REQUEST_NULL}, &count, indices, all);
    MPI_Testall(3, (MPI_Request[]){ready[7], MPI_REQUEST_NULL, ready[8]}, &flag, all);
    for (int i = 0; i < 20; i++)
        many[i] = post(0, 20 + i, WORLD);
    MPI_Waitall(20, many, all);

    MPI_Waitany(20, many, &index, one);
    MPI_Waitsome(3, many, &count, indices, all);
    CHECK(index == MPI_UNDEFINED && count == MPI_UNDEFINED);
    MPI_Barrier(WORLD);
    MPI_Wait(&late, one);
}

static void send_modes(void)
{
    static char attached[1 << 12];
    MPI_Request requests[8];
    if (rank == 1)
        for (int tag = 0; tag < 8; tag++)
            requests[tag] = post(0, tag, WORLD);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Buffer_attach(attached, sizeof attached);
        MPI_Send(out, 1, MPI_INT, 1, 0, WORLD);
        MPI_Bsend(out, 2, MPI_INT, 1, 1, WORLD);
        MPI_Ssend(out, 3, MPI_INT, 1, 2, WORLD);
        MPI_Rsend(out, 4, MPI_INT, 1, 3, WORLD);
        MPI_Isend(out, 5, MPI_INT, 1, 4, WORLD, &requests[0]);
        MPI_Ibsend(out, 6, MPI_INT, 1, 5, WORLD, &requests[1]);
        MPI_Issend(out, 7, MPI_INT, 1, 6, WORLD, &requests[2]);
        MPI_Irsend(out, 8, MPI_INT, 1, 7, WORLD, &requests[3]);
    }
    MPI_Waitall(rank ? 8 : 4, requests, MPI_STATUSES_IGNORE);
    MPI_Sendrecv(out, 10 + rank, MPI_INT, !rank, 0, in, 99, MPI_INT, !rank, 0, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(in, 12, MPI_INT, !rank, 0, !rank, 0, WORLD, MPI_STATUS_IGNORE);
}

static void proc_null(void)
{
    MPI_Request requests[4];
    MPI_Message message;
    send_to(MPI_PROC_NULL, 8, 0, WORLD);
    MPI_Recv(in, 8, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, 8, MPI_BYTE, MPI_PROC_NULL, 0, in, 8, MPI_BYTE, MPI_PROC_NULL, 0, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Isend(out, 8, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, &requests[0]);
    requests[1] = post(MPI_PROC_NULL, 0, WORLD);
    MPI_Send_init(out, 8, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, &requests[2]);
    MPI_Recv_init(in, 8, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, &requests[3]);
    MPI_Startall(2, &requests[2]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[2]);
    MPI_Request_free(&requests[3]);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 8, MPI_BYTE, &message, MPI_STATUS_IGNORE);
}

/* Ranks 1 and 2 each send five messages of 10 times their rank to rank 0. */
static void wildcards_in(MPI_Comm comm, int receiver)
{
    MPI_Request request;
    MPI_Message message;
    for (int tag = 0; rank && tag < 5; tag++)
        send_to(receiver, 10 * rank, tag, comm);
    for (int sender = 1; !rank && sender < size; sender++) {
        MPI_Recv(in, 999, MPI_BYTE, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
        request = post(MPI_ANY_SOURCE, 1, comm);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Mprobe(MPI_ANY_SOURCE, 2, comm, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(in, 999, MPI_BYTE, &message, MPI_STATUS_IGNORE);
        for (int flag = 0; !flag;)
            MPI_Improbe(MPI_ANY_SOURCE, 3, comm, &flag, &message, MPI_STATUS_IGNORE);
        MPI_Imrecv(in, 999, MPI_BYTE, &message, &request);
        MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
        MPI_Probe(MPI_ANY_SOURCE, 4, comm, MPI_STATUS_IGNORE);
        MPI_Recv_init(in, 999, MPI_BYTE, MPI_ANY_SOURCE, 4, comm, &request);
        MPI_Start(&request);
        MPI_Waitany(1, &request, &(int){0}, MPI_STATUS_IGNORE);
        MPI_Request_free(&request);
    }
}

static MPI_Comm world_ordered_by(int key)
{
    MPI_Comm comm;
    MPI_Comm_split(WORLD, 0, key, &comm);
    return comm;
}

static void wildcards(void)
{
    if (!strcmp(variant, "reversed")) {
        wildcards_in(world_ordered_by(-rank), size - 1);
    } else if (!strcmp(variant, "inter")) {
        MPI_Comm side, inter;
        MPI_Comm_split(WORLD, rank > 0, -rank, &side);
        MPI_Intercomm_create(side, 0, WORLD, rank ? 0 : size - 1, 0, &inter);
        wildcards_in(inter, 0);
    } else {
        wildcards_in(WORLD, 0);
    }
}

/* The parent's rank 0 sends 10 bytes, and receives from the children as above. */
static void spawn(void)
{
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL) {
        char program[4096] = "";
        CHECK(readlink("/proc/self/exe", program, sizeof program - 1) > 0);
        MPI_Comm_spawn(program, (char *[]){"spawn", NULL}, 1, MPI_INFO_NULL, 0, WORLD, &other,
                       MPI_ERRCODES_IGNORE);
        send_to(0, 7, 9, other);
        size = 2;
    } else {
        MPI_Recv(in, 99, MPI_BYTE, 0, 9, other, MPI_STATUS_IGNORE);
        rank = 1;
    }
    wildcards_in(other, 0);
    MPI_Comm_disconnect(&other);
}

static bool cancel(MPI_Request *request)
{
    MPI_Status status;
    int is_cancelled;
    MPI_Cancel(request);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &is_cancelled);
    return is_cancelled;
}

static void cancelled_receives(void)
{
    MPI_Request request;
    if (rank == 0) {
        send_to(1, 30, 1, WORLD);
        return;
    }
    /* This one comes too late. */
    await_unseen(request = post(0, 1, WORLD));
    CHECK(!cancel(&request));
    request = post(0, 2, WORLD);
    CHECK(cancel(&request));
    request = post(MPI_ANY_SOURCE, 2, WORLD);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Recv_init(in, 99, MPI_BYTE, 0, 2, WORLD, &request);
    MPI_Start(&request);
    CHECK(cancel(&request));
    MPI_Request_free(&request);
}

/* Prints how many of a small, a large and a synchronous send MPI took back. */
static void cancelled_sends(void)
{
    MPI_Request requests[3];
    MPI_Status statuses[3];
    int is_cancelled[3];
    if (rank == 0) {
        MPI_Isend(out, 8, MPI_BYTE, 1, 0, WORLD, &requests[0]);
        MPI_Isend(out, sizeof out, MPI_BYTE, 1, 1, WORLD, &requests[1]);
        MPI_Issend(out, 8, MPI_BYTE, 1, 2, WORLD, &requests[2]);
        for (int i = 0; i < 3; i++)
            MPI_Cancel(&requests[i]);
    }
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Waitall(3, requests, statuses);
        for (int i = 0; i < 3; i++)
            MPI_Test_cancelled(&statuses[i], &is_cancelled[i]);
        printf("%d\n", is_cancelled[0] + is_cancelled[1] + is_cancelled[2]);
    }
    MPI_Request end;
    MPI_Ibarrier(WORLD, &end);
    for (int is_over = 0, has_message; !is_over;) {
        MPI_Iprobe(0, MPI_ANY_TAG, WORLD, &has_message, MPI_STATUS_IGNORE);
        if (has_message)
            MPI_Recv(in, sizeof in, MPI_BYTE, 0, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
        else
            MPI_Test(&end, &is_over, MPI_STATUS_IGNORE);
    }
}

/* Prints whether two sends had one handle. */
static void shared_handles(void)
{
    MPI_Request requests[50];
    bool is_shared = false;
    send_to(!rank, 0, 0, WORLD);
    MPI_Recv(in, 0, MPI_BYTE, !rank, 0, WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < 50; i++) {
        if (rank == 0)
            MPI_Isend(out, 3, MPI_BYTE, 1, i, WORLD, &requests[i]);
        else
            requests[i] = post(0, i, WORLD);
        is_shared |= i && requests[i] == requests[i - 1];
    }
    MPI_Waitall(50, requests, MPI_STATUSES_IGNORE);
    if (rank == 0)
        printf("%d\n", is_shared);
}

static void persistent(void)
{
    MPI_Request requests[2], unused;
    MPI_Send_init(out, 5, MPI_DOUBLE, !rank, 0, WORLD, &requests[0]);
    MPI_Recv_init(in, 99, MPI_DOUBLE, !rank, 0, WORLD, &requests[1]);
    MPI_Ssend_init(out, 77, MPI_DOUBLE, !rank, 0, WORLD, &unused);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    for (int i = 0; i < 3; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Test(&requests[1], &(int){0}, MPI_STATUS_IGNORE);
        MPI_Testall(2, requests, &(int){0}, MPI_STATUSES_IGNORE);
    }
    MPI_Start(&requests[1]);
    MPI_Start(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    MPI_Request_free(&unused);
}

/* Three ranks. Each round's type and communicator are freed early, and the next gets the handles.
 * In round r, world rank r sends 4 (r + 1) bytes twice to the next. */
static void freed_objects(void)
{
    for (int round = 0; round < 3; round++) {
        int place = (rank + 3 - round) % 3;
        MPI_Comm comm = world_ordered_by(place);
        MPI_Datatype type;
        MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
        MPI_Type_contiguous(round + 1, MPI_INT, &type);
        MPI_Type_commit(&type);
        for (int i = 0; i < 2; i++) {
            if (place == 0)
                MPI_Isend(out, 1, type, 1, 0, comm, &requests[i]);
            else if (place == 1)
                MPI_Irecv(in + 99 * i, 2, type, i ? MPI_ANY_SOURCE : 0, 0, comm, &requests[i]);
        }
        MPI_Type_free(&type);
        await_unseen(requests[0]);
        await_unseen(requests[1]);
        MPI_Comm_free(&comm);
        MPI_Comm decoy = world_ordered_by(-place);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Comm_free(&decoy);
    }
}

/* 5 GiB of addresses over a little memory. */
static void *vast_buffer(void)
{
    const size_t whole = 5UL << 30, part = 4 << 20;
    int file = memfd_create("part", 0);
    char *buffer = mmap(NULL, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(buffer != MAP_FAILED && ftruncate(file, part) == 0);
    for (size_t at = 0; at < whole; at += part)
        CHECK(mmap(buffer + at, part, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE,
                   file, 0) != MAP_FAILED);
    return buffer;
}

static void large(void)
{
    void *buffer = vast_buffer();
    MPI_Datatype gibibyte, type;
    MPI_Type_contiguous(1 << 30, MPI_BYTE, &gibibyte);
    MPI_Type_contiguous(5, gibibyte, &type);
    MPI_Type_commit(&type);
    MPI_Bcast(buffer, 1, type, 0, MPI_COMM_SELF);
#if MPI_VERSION >= 4
    MPI_Bcast_c(buffer, 5L << 30, MPI_BYTE, 0, MPI_COMM_SELF);
    MPI_Allgatherv_c(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, buffer, (MPI_Count[]){5L << 30},
                     (MPI_Aint[]){0}, MPI_BYTE, MPI_COMM_SELF);
    if (rank == 0)
        MPI_Send_c(buffer, 5L << 30, MPI_BYTE, 1, 0, WORLD);
#else
    if (rank == 0)
        MPI_Send(buffer, 1, type, 1, 0, WORLD);
#endif
    if (rank == 1)
        MPI_Recv(buffer, 1, type, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    MPI_Type_free(&gibibyte);
}

static void sizes(void)
{
    static const int bytes[] = {0, 1, 2, 3, 4, 1023, 1024, 1024, 65536};
    for (size_t i = 0; i < sizeof bytes / sizeof *bytes; i++) {
        if (rank == 0)
            send_to(1, bytes[i], 0, WORLD);
        else
            MPI_Recv(in, sizeof in, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

/* A receive that is posted during the pause ends after it. */
static void paused(void)
{
    MPI_Barrier(WORLD);
    MPI_Pcontrol(0);
    MPI_Pcontrol(0);
    MPI_Barrier(WORLD);
    MPI_Request requests[] = {post(!rank, 0, WORLD), post(!rank, 1, WORLD)};
    send_to(!rank, 100, 0, WORLD);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Pcontrol(1);
    send_to(!rank, 7, 1, WORLD);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Pcontrol(2, "ignored", 1.5);
    MPI_Barrier(WORLD);
    MPI_Pcontrol(0);
}

/* Rank r sends r + 1 bytes to the next, and two messages of 100 to the seventh after it. */
static void matrix(void)
{
    MPI_Comm reversed = world_ordered_by(-rank);
    MPI_Sendrecv(out, rank + 1, MPI_BYTE, (rank + 1) % size, 0, in, 999, MPI_BYTE, MPI_ANY_SOURCE,
                 0, WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < 2; i++) {
        MPI_Request request = post(MPI_ANY_SOURCE, 0, reversed);
        send_to(size - 1 - (rank + 7) % size, 100, 0, reversed);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
static void partitioned(void)
{
    MPI_Request request;
    if (rank == 0)
        MPI_Psend_init(out, 4, 10, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(in, 2, 20, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
    for (int i = 0; i < 3; i++) {
        MPI_Start(&request);
        if (rank == 0)
            MPI_Pready_range(0, 3, request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

static void isendrecv(void)
{
    MPI_Request request;
    MPI_Isendrecv(out, 10, MPI_INT, !rank, 0, in, 10, MPI_INT, !rank, 0, WORLD, &request);
    soil_stack();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Isendrecv_replace(in, 3, MPI_INT, !rank, 0, !rank, 0, WORLD, &request);
    MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
    /* The ends of a chain, with more room than is needed. */
    int index;
    MPI_Isendrecv(out, 2, MPI_INT, rank ? 0 : MPI_PROC_NULL, 0, in, 99, MPI_INT,
                  rank ? MPI_PROC_NULL : 1, 0, WORLD, &request);
    MPI_Waitany(1, &request, &index, MPI_STATUS_IGNORE);
}
#else
#define partitioned NULL
#define isendrecv NULL
#endif

RUN_CASES(MPI_THREAD_SINGLE, CASE(completion), CASE(send_modes), CASE(proc_null), CASE(wildcards),
          CASE(spawn), CASE(cancelled_receives), CASE(cancelled_sends), CASE(shared_handles),
          CASE(persistent), CASE(freed_objects), CASE(large), CASE(sizes), CASE(paused),
          CASE(matrix), CASE(partitioned), CASE(isendrecv))
