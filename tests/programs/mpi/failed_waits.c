/* Every Wait and Test call, on receives of which one is too short for its message. Prints all that
 * the program can see of the failure, and then how many bytes it received intact. Two ranks. */
#include "cases.h"

#include <setjmp.h>

enum {
    MESSAGE_BYTES = 8,
    MOST_RECEIVES = 200,
    NO_REQUEST = -1
};

enum persistence {
    NONE_PERSISTENT,
    ALL_PERSISTENT,
    ODD_PERSISTENT,
};

struct trial {
    int receives;
    enum persistence persistence;
    int too_short, unsent; /* a receive's number, or NO_REQUEST */
};

static MPI_Request requests[MOST_RECEIVES];
static int handler_calls, handled_class;
static long intact_bytes;
static jmp_buf way_out;

static void handle(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    handler_calls++;
    PMPI_Error_class(*code, &handled_class);
    if (strcmp(variant, "forgiven") == 0)
        *code = MPI_SUCCESS;
    if (strcmp(variant, "left") == 0)
        longjmp(way_out, 1);
}

/* Rank 1 sends each message when it is asked to. */
static void send_message(int tag)
{
    PMPI_Send(&tag, 1, MPI_INT, 1, 0, WORLD);
}

static void serve(void)
{
    for (int tag;;) {
        PMPI_Recv(&tag, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        if (tag == NO_REQUEST)
            return;
        PMPI_Send(out, MESSAGE_BYTES, MPI_BYTE, 0, tag, WORLD);
    }
}

static bool is_persistent(struct trial trial, int i)
{
    return trial.persistence == ALL_PERSISTENT || (trial.persistence == ODD_PERSISTENT && i % 2);
}

static void post_receives(struct trial trial)
{
    for (int i = 0; i < trial.receives; i++) {
        char *buffer = in + i * 2 * MESSAGE_BYTES;
        int room = i == trial.too_short ? MESSAGE_BYTES / 2 : 2 * MESSAGE_BYTES;
        if (is_persistent(trial, i)) {
            MPI_Recv_init(buffer, room, MPI_BYTE, 1, i, WORLD, &requests[i]);
            MPI_Start(&requests[i]);
        } else {
            MPI_Irecv(buffer, room, MPI_BYTE, 1, i, WORLD, &requests[i]);
        }
        if (i != trial.unsent)
            send_message(i);
    }
    /* A message that overtakes none of those. */
    send_message(MOST_RECEIVES);
    PMPI_Recv(out, MESSAGE_BYTES, MPI_BYTE, 1, MOST_RECEIVES, WORLD, MPI_STATUS_IGNORE);
}

static void show(const char *name, struct trial trial, int code)
{
    int class;
    PMPI_Error_class(code, &class);
    printf("%s of %d, persistence %d, short %d, unsent %d: class %d, %d handled as %d, left", name,
           trial.receives, trial.persistence, trial.too_short, trial.unsent, class, handler_calls,
           handled_class);
    for (int i = 0; i < trial.receives; i++)
        if (requests[i] != MPI_REQUEST_NULL)
            printf(" %d", i);
    printf("\n");
}

static void finish_receives(struct trial trial)
{
    if (trial.unsent != NO_REQUEST)
        send_message(trial.unsent);
    for (volatile int i = 0; i < trial.receives; i++) {
        if (!setjmp(way_out))
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        if (requests[i] != MPI_REQUEST_NULL)
            MPI_Request_free(&requests[i]);
        intact_bytes += i == trial.too_short ? 0 : MESSAGE_BYTES;
    }
}

static int complete(const char *name, int count)
{
    int flag, index, indices[MOST_RECEIVES];
    if (strcmp(name, "Waitall") == 0)
        return MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    if (strcmp(name, "Testall") == 0)
        return MPI_Testall(count, requests, &flag, MPI_STATUSES_IGNORE);
    if (strcmp(name, "Waitsome") == 0)
        return MPI_Waitsome(count, requests, &index, indices, MPI_STATUSES_IGNORE);
    if (strcmp(name, "Testsome") == 0)
        return MPI_Testsome(count, requests, &index, indices, MPI_STATUSES_IGNORE);
    if (strcmp(name, "Waitany") == 0)
        return MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE);
    if (strcmp(name, "Testany") == 0)
        return MPI_Testany(count, requests, &index, &flag, MPI_STATUS_IGNORE);
    if (strcmp(name, "Wait") == 0)
        return MPI_Wait(requests, MPI_STATUS_IGNORE);
    return MPI_Test(requests, &flag, MPI_STATUS_IGNORE);
}

static void try(const char *name, struct trial trial)
{
#ifdef OPEN_MPI
    /* Open MPI 4 would tell neither the program nor Perigee that the receive had failed. */
    if (strcmp(name, "Testany") == 0 && trial.too_short == 0 && is_persistent(trial, 0))
        return;
#endif
    post_receives(trial);
    handler_calls = handled_class = 0;
    soil_stack();
    if (setjmp(way_out))
        show(name, trial, MPI_ERR_OTHER);
    else
        show(name, trial, complete(name, trial.receives));
    finish_receives(trial);
}

static void every_call(void)
{
    static const char *const names[] = {"Waitall", "Testall", "Waitsome", "Testsome",
                                        "Waitany", "Testany", "Wait",     "Test"};
    if (rank == 1) {
        serve();
        return;
    }
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(handle, &handler);
    PMPI_Comm_set_errhandler(WORLD, handler);
    PMPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    PMPI_Errhandler_free(&handler);

    for (enum persistence kind = NONE_PERSISTENT; kind <= ODD_PERSISTENT; kind++) {
        for (size_t i = 0; i < sizeof names / sizeof *names; i++)
            for (int too_short = NO_REQUEST; too_short < 3; too_short++)
                try(names[i], (struct trial){3, kind, too_short, NO_REQUEST});
        try("Waitall", (struct trial){MOST_RECEIVES, kind, 101, NO_REQUEST});
#ifdef OPEN_MPI /* MPICH would wait for the message */
        try("Waitall", (struct trial){4, kind, 1, 2});
        try("Waitall", (struct trial){4, kind, 0, 3});
#endif
    }
    send_message(NO_REQUEST);
    printf("%ld\n", intact_bytes);
}

RUN_CASES(MPI_THREAD_SINGLE, CASE(every_call))
