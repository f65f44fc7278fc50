/* Errors, and calls that MPI makes into the program. */
#include "cases.h"

#include <setjmp.h>

static int handled;

static void count_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    handled++;
    if (strcmp(variant, "forgiven") == 0)
        *code = MPI_SUCCESS;
}

static void handle_errors_by(MPI_Comm_errhandler_function *function)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(function, &handler);
    PMPI_Comm_set_errhandler(WORLD, handler);
    PMPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    PMPI_Errhandler_free(&handler);
}

static void show(const char *call, int code)
{
    int class;
    PMPI_Error_class(code, &class);
    if (rank == 0)
        printf("%s: class %d, handled %d\n", call, class, handled);
    handled = 0;
}

#define SHOW(call) show(#call, call)

static void errors(void)
{
    MPI_Request request;
    MPI_Comm none, copy;
    handle_errors_by(count_error);
    MPI_Comm_split(WORLD, MPI_UNDEFINED, 0, &none);
    MPI_Comm_dup(WORLD, &copy);
    SHOW(MPI_Send(out, 1, MPI_INT, 99, 0, WORLD));
    SHOW(MPI_Send(out, 1, MPI_INT, 99, 0, copy));
    SHOW(MPI_Send(out, 1, MPI_INT, 0, 0, none));
    SHOW(MPI_Send(out, -1, MPI_INT, 0, 0, WORLD));
    SHOW(MPI_Send(out, 1, MPI_DATATYPE_NULL, 0, 0, WORLD));
    SHOW(MPI_Recv(in, 1, MPI_INT, 0, 0, none, MPI_STATUS_IGNORE));
    SHOW(MPI_Irecv(in, 1, MPI_INT, 99, 0, WORLD, &request));
    SHOW(MPI_Bcast(in, 1, MPI_INT, 99, WORLD));
    SHOW(MPI_Allreduce(out, in, 1, MPI_INT, MPI_OP_NULL, WORLD));
    SHOW(MPI_Wait(NULL, MPI_STATUS_IGNORE));
    SHOW(MPI_Waitall(-1, &request, MPI_STATUSES_IGNORE));
    SHOW(MPI_Waitall(2, NULL, MPI_STATUSES_IGNORE));
    SHOW(MPI_Request_free(NULL));
    SHOW(MPI_Comm_free(&none));
}

static void null_types(void)
{
    handle_errors_by(count_error);
    SHOW(MPI_Sendrecv(out, 0, MPI_DATATYPE_NULL, 0, 0, in, 0, MPI_DATATYPE_NULL, 0, 0, WORLD,
                      MPI_STATUS_IGNORE));
    SHOW(MPI_Bcast(in, 0, MPI_DATATYPE_NULL, 0, WORLD));
    SHOW(MPI_Allgather(out, 0, MPI_DATATYPE_NULL, in, 0, MPI_DATATYPE_NULL, WORLD));
    const int zero[] = {0};
    const MPI_Datatype null[] = {MPI_DATATYPE_NULL};
    SHOW(MPI_Alltoallw(out, zero, zero, null, in, zero, zero, null, WORLD));
}

/* Of rank 1's messages of 8 bytes, only the second fits. Then rank 0 reuses the handles. */
static void truncation(void)
{
    MPI_Request requests[2];
    MPI_Message message;
    handle_errors_by(count_error);
    if (rank == 1) {
        for (int tag = 0; tag < 5; tag++)
            MPI_Send(out, 8, MPI_BYTE, 0, tag, WORLD);
        MPI_Barrier(WORLD);
        for (int i = 0; i < 2; i++)
            MPI_Recv(in, 1, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
        return;
    }
    MPI_Barrier(WORLD);
    SHOW(MPI_Recv(in, 4, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE));
    MPI_Irecv(in, 8, MPI_BYTE, 1, 1, WORLD, &requests[0]);
    MPI_Irecv(in + 8, 4, MPI_BYTE, 1, 2, WORLD, &requests[1]);
    SHOW(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    MPI_Irecv(in, 4, MPI_BYTE, 1, 3, WORLD, &requests[0]);
    SHOW(MPI_Wait(&requests[0], MPI_STATUS_IGNORE));
    MPI_Mprobe(1, 4, WORLD, &message, MPI_STATUS_IGNORE);
    SHOW(MPI_Mrecv(in, 4, MPI_BYTE, &message, MPI_STATUS_IGNORE));
    for (int i = 0; i < 2; i++)
        MPI_Issend(out, 1, MPI_BYTE, 1, 0, WORLD, &requests[i]);
    MPI_Status statuses[2] = {0};
    MPI_Waitall(2, requests, statuses);
}

static void make_up_code(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    handled++;
    *code = 123456;
}

/* Rank 1's message does not fit. */
static void made_up_code(void)
{
    MPI_Request request;
    handle_errors_by(make_up_code);
    if (rank == 1) {
        MPI_Send(out, 8, MPI_BYTE, 0, 0, WORLD);
        return;
    }
    MPI_Irecv(in, 4, MPI_BYTE, 1, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("handled %d\n", handled);
}

// clang-format off
#define TEN(X, tens)                                       \
    X(tens##0) X(tens##1) X(tens##2) X(tens##3) X(tens##4) \
    X(tens##5) X(tens##6) X(tens##7) X(tens##8) X(tens##9)
#define HUNDRED(X) \
    TEN(X, 0) TEN(X, 1) TEN(X, 2) TEN(X, 3) TEN(X, 4) TEN(X, 5) TEN(X, 6) TEN(X, 7) TEN(X, 8) TEN(X, 9)
// clang-format on

#define X(number)                                                \
    static void forgive_##number(MPI_Comm *comm, int *code, ...) \
    {                                                            \
        (void)comm;                                              \
        handled++;                                               \
        *code = MPI_SUCCESS;                                     \
    }
HUNDRED(X)
#undef X

static void many_handlers(void)
{
#define X(number)                       \
    handle_errors_by(forgive_##number); \
    MPI_Send(out, 1, MPI_INT, 99, 0, WORLD);
    HUNDRED(X)
#undef X
    printf("handled %d\n", handled);
}

/* ---- Callbacks that call MPI ---- */

static MPI_Request pending;

/* Like a library that keeps a communicator of its own on the user's. */
static int say_goodbye(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)extra;
    MPI_Comm *reversed = value;
    MPI_Send(out, 10, MPI_BYTE, rank, 0, *reversed);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    MPI_Comm_free(reversed);
    return MPI_SUCCESS;
}

static void attach_library_to(MPI_Comm comm)
{
    static MPI_Comm reversed;
    int key;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Irecv(in, 99, MPI_BYTE, MPI_ANY_SOURCE, 0, reversed, &pending);
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, say_goodbye, &key, NULL);
    PMPI_Comm_set_attr(comm, key, &reversed);
    PMPI_Comm_free_keyval(&key);
}

static void add(void *from, void *to, int *count, MPI_Datatype *type)
{
    (void)from, (void)to, (void)count;
    int bytes;
    MPI_Type_size(*type, &bytes);
}

/* Two ranks. */
static void nested(void)
{
    MPI_Op op;
    PMPI_Op_create(add, 1, &op);
    MPI_Reduce_local(out, in, 1, MPI_INT, op);
    PMPI_Op_free(&op);

    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    attach_library_to(comm);
    MPI_Comm_free(&comm);
    attach_library_to(MPI_COMM_SELF);
}

/* ---- An error handler that does not return ---- */

static jmp_buf way_out;

static void leap(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    longjmp(way_out, 1);
}

__attribute__((noinline)) static void go_on_deeper(void)
{
    MPI_Bcast(in, 1, MPI_INT, 0, WORLD);
}

static void leaps(void)
{
    handle_errors_by(leap);
    for (volatile int i = 0; i < 3; i++) {
        if (!setjmp(way_out))
            MPI_Send(out, 1, MPI_INT, 99, 0, WORLD);
        MPI_Barrier(WORLD);
        if (!setjmp(way_out))
            MPI_Send(out, 1, MPI_INT, 99, 0, WORLD);
        go_on_deeper();
    }
}

RUN_CASES(MPI_THREAD_SINGLE, CASE(errors), CASE(null_types), CASE(truncation), CASE(nested),
          CASE(leaps), CASE(made_up_code), CASE(many_handlers))
