#include "mpi/tracing.h"

#include "mpi/messages.h"
#include "mpi/reads.h"
#include "mpi/traced_communicators.h"
#include "mpi/traced_omissions.h"
#include "mpi/traced_requests.h"
#include "mpi/traffic.h"

/* A call that has returned. */
struct traced {
    const struct call *call;
    int error;
    bool is_kept; /* in the trace; else what it did is only counted */
};

static void record(const struct traced *traced, struct trace_operation operation)
{
    if (!traced->is_kept) {
        omission_add(&operation);
        return;
    }
    operation.omitted = omissions_take(&operation);
    perigee_core_trace_operation(traced->call->thread, &operation);
}

static struct trace_operation on_communicator(const struct call *call, enum operation_kind kind,
                                              handle_t comm)
{
    return (struct trace_operation){.kind = kind,
                                    .communicator = traced_communicator(call->thread, comm)};
}

/* ---- Requests ---- */

static struct traced_request *begin_request(const struct traced *traced, handle_t handle,
                                            struct trace_operation operation)
{
    if (operation.kind == OPERATION_TRANSFER && operation.peer != PEER_ANY) {
        record(traced, operation);
        return NULL;
    }
    /* A read from a file is recorded only at its end. */
    bool is_told = operation.kind != OPERATION_TRANSFER;
    operation.request = traced->is_kept && is_told ? request_serial() : 0;
    struct traced_request *request = request_add(handle, &operation);
    operation.request = request ? operation.request : 0;
    if (is_told && (request || operation.kind != OPERATION_POST))
        record(traced, operation);
    return request;
}

/* Now, or at each start of a persistent request. */
static void begin(const struct traced *traced, struct trace_operation operation)
{
    const struct call *call = traced->call;
    if (!has(call, ARG_request))
        record(traced, operation);
    else if (call->function->is_persistent)
        request_set_plan(request_at(call, 0), &operation);
    else
        begin_request(traced, request_at(call, 0), operation);
}

static struct trace_operation arrived(struct trace_operation operation, struct arrival arrival)
{
    operation.kind = OPERATION_RECEIVE;
    operation.peer = arrival.source;
    operation.tag = arrival.tag;
    operation.received = arrival.bytes;
    return operation;
}

static void end_request(const struct traced *traced, struct traced_request *request,
                        struct arrival arrival)
{
    struct trace_operation begun = request->begun;
    if (request->has_no_status)
        arrival = (struct arrival){.source = begun.peer, .tag = begun.tag, .bytes = begun.received};
    if (begun.kind == OPERATION_TRANSFER)
        record(traced, (struct trace_operation){.kind = begun.kind, .received = arrival.bytes});
    else if (begun.kind == OPERATION_POST && !arrival.is_cancelled && arrival.source >= 0)
        record(traced, arrived(begun, arrival));
    else if (begun.request)
        record(traced,
               (struct trace_operation){.kind = begun.kind == OPERATION_POST ? OPERATION_CANCEL
                                                                             : OPERATION_COMPLETE,
                                        .request = begun.request});
    (traced->is_kept ? request_end : request_abandon)(request);
}

/* A receive that is truncated, or that nobody waits for, still takes a message. */
static void lose_request(struct traced_request *request, struct arrival arrival)
{
    if (request->begun.kind == OPERATION_POST && arrival.source >= 0 && arrival.tag >= 0) {
        struct trace_operation receive = arrived(request->begun, arrival);
        omission_add(&receive);
    }
    request_abandon(request);
}

/* With no status to go by, a cancellation is taken to have worked. */
static void drop_request(struct traced_request *request)
{
    lose_request(request,
                 (struct arrival){.source = request->is_cancelled ? PEER_NONE : request->begun.peer,
                                  .tag = request->begun.tag});
}

/* Also false if the statuses cannot be read: Open MPI's Fortran bindings copy none back. */
static bool has_failed_with(const struct traced *traced, int error_class)
{
    int found = MPI_ERR_OTHER;
    mpi.Error_class(traced->error, &found);
    return found == error_class && !(IS_OPEN_MPI && is_fortran(traced->call));
}

static bool was_truncated(const struct traced *traced)
{
    return has(traced->call, ARG_status) && has_failed_with(traced, MPI_ERR_TRUNCATE);
}

static struct traced_request *take(struct awaited *awaited)
{
    struct traced_request *request =
        mpi.has_threads ? awaited->traced : request_take(awaited->handle);
    awaited->traced = NULL;
    return request;
}

static bool has_found_nothing(const struct call *call)
{
    if (has(call, ARG_flag))
        return !int_at(call, ARG_flag, 0);
    return has(call, ARG_outcount) && int_at(call, ARG_outcount, 0) == 0;
}

/* Ends the requests that the statuses are about. */
static void read_statuses(const struct traced *traced, struct completion *completion)
{
    const struct call *call = traced->call;
    bool has_failed = traced->error != MPI_SUCCESS;
    bool has_verdicts =
        has_failed && has(call, ARG_statuses) && has_failed_with(traced, MPI_ERR_IN_STATUS);
    if (has_failed ? !has_verdicts && !was_truncated(traced) : has_found_nothing(call))
        return;
    for (int i = 0, count = completed_count(call, completion); i < count; i++) {
        struct awaited *awaited = completed_request(call, completion, i);
        struct arrival arrival = arrival_at(call, (size_t)i);
        int verdict = has_verdicts ? arrival.error : traced->error;
        struct traced_request *request =
            awaited && verdict != MPI_ERR_PENDING ? take(awaited) : NULL;
        if (request && verdict == MPI_SUCCESS)
            end_request(traced, request, arrival);
        else if (request)
            lose_request(request, arrival);
    }
}

static void complete(const struct traced *traced, struct completion *completion)
{
    const struct call *call = traced->call;
    bool has_succeeded = traced->error == MPI_SUCCESS;
    if (completion->count)
        read_statuses(traced, completion);
    for (int i = completion->count; (mpi.has_threads || !has_succeeded) && i-- > 0;) {
        struct awaited *awaited = &completion->requests[i];
        struct traced_request *request = take(awaited);
        if (request && request_at(call, (size_t)i) == awaited->handle)
            request_put_back(awaited->handle, request);
        else if (request)
            drop_request(request);
    }
}

static void start(const struct traced *traced)
{
    const struct call *call = traced->call;
    for (int i = 0, count = has(call, ARG_count) ? int_of(call, ARG_count) : 1; i < count; i++) {
        const struct trace_operation *plan = request_plan(request_at(call, (size_t)i));
        if (plan)
            begin_request(traced, request_at(call, (size_t)i), *plan);
    }
}

/* ---- Point to point ---- */

static void send_message(const struct traced *traced)
{
    const struct call *call = traced->call;
    struct trace_operation send = on_communicator(call, OPERATION_SEND, comm_of(call));
    send.peer = int_of(call, ARG_dest);
    send.tag = int_of(call, either(call, ARG_sendtag, ARG_tag));
    send.sent = bytes_to_send(call);
    /* The request of MPI_Isendrecv is taken for its receive. */
    (has(call, ARG_source) ? record : begin)(traced, send);
}

static void receive_message(const struct traced *traced)
{
    const struct call *call = traced->call;
    struct trace_operation post = on_communicator(call, OPERATION_POST, comm_of(call));
    if (!has(call, ARG_request)) {
        record(traced, arrived(post, arrival_at(call, 0)));
        return;
    }
    int source = int_of(call, ARG_source), tag = int_of(call, either(call, ARG_recvtag, ARG_tag));
    post.peer = source == MPI_ANY_SOURCE ? PEER_ANY : source;
    post.tag = tag == MPI_ANY_TAG ? PEER_ANY : tag;
    if (!status_will_be_unset(call)) {
        begin(traced, post);
        return;
    }
    struct traced_request *request = begin_request(traced, request_at(call, 0), post);
    if (request) {
        request->has_no_status = true;
        request->begun.received = bytes_asked_for(call);
    }
}

static void after_truncation(const struct traced *traced)
{
    const struct call *call = traced->call;
    /* The profile has no bytes for a call that failed, so neither half of MPI_Sendrecv is kept. */
    if (sends_message(call))
        send_message(&(struct traced){call, traced->error, .is_kept = false});
    struct trace_operation receive =
        arrived(on_communicator(call, OPERATION_POST, comm_of(call)), arrival_at(call, 0));
    omission_add(&receive);
}

/* A matched probe takes the message, as a posted receive would. */
static void probe(const struct traced *traced)
{
    const struct call *call = traced->call;
    struct arrival arrival =
        has_found_nothing(call) ? (struct arrival){.source = -1} : arrival_at(call, 0);
    if (arrival.source < 0)
        return;
    struct trace_operation found = on_communicator(call, OPERATION_PROBE, comm_of(call));
    found.peer = arrival.source;
    found.tag = arrival.tag;
    record(traced, found);
    found.kind = OPERATION_POST;
    if (call->function->kind == KIND_MATCH)
        begin_request(traced, HANDLE_AT(Message, call, ARG_message, 0), found);
}

static void receive_matched(const struct traced *traced, struct traced_request *request)
{
    if (has(traced->call, ARG_request))
        request_put_back(request_at(traced->call, 0), request);
    else
        end_request(traced, request, arrival_at(traced->call, 0));
}

/* ---- Collectives, windows and files ---- */

static void collective(const struct traced *traced, handle_t comm, struct traffic traffic)
{
    const struct call *call = traced->call;
    if (comm == mpi.no_comm)
        return;
    struct trace_operation operation = on_communicator(call, OPERATION_COLLECTIVE, comm);
    int root = has(call, ARG_root) ? int_of(call, ARG_root) : -1;
    operation.peer = root < 0 ? PEER_NONE : root;
    operation.sent = traffic.sent;
    operation.received = traffic.received;
    begin(traced, operation);
}

static void transfer(const struct traced *traced)
{
    const struct call *call = traced->call;
    struct trace_operation operation = {.kind = OPERATION_TRANSFER};
    if (call->function->kind != KIND_READ) {
        struct traffic traffic = traffic_of(call);
        operation.sent = traffic.sent;
        operation.received = traffic.received;
    } else if (has(call, ARG_status)) {
        operation.received = bytes_read(call);
    } else {
        operation.peer = PEER_ANY;
    }
    begin(traced, operation);
}

/* ---- Before and after ---- */

static bool takes_one_request(const struct call *call)
{
    return call->function->kind == KIND_MATCHED || call->function->kind == KIND_RELEASE;
}

static void before_cancel(const struct call *call)
{
    const void *request = (const void *)call->arguments[0];
    if (request)
        request_note_cancellation(is_fortran(call)
                                      ? FROM_FORTRAN(Request, *(const int *)request)
                                      : HANDLE_OF((word)(*(const MPI_Request *)request)));
}

void trace_before(const struct call *call, struct completion *completion)
{
    enum kind kind = call->function->kind;
    for (int i = 0; kind == KIND_COMPLETE && mpi.has_threads && i < completion->count; i++)
        completion->requests[i].traced = request_take(completion->requests[i].handle);
    if (kind == KIND_TIMED && strcmp(call->function->name, "MPI_Cancel") == 0)
        before_cancel(call);
    if (!takes_one_request(call))
        return;
    struct awaited *one = completion->few_requests;
    one->traced = NULL;
    if (!pointer_of(call, either(call, ARG_message, ARG_request)))
        return;
    one->handle =
        kind == KIND_MATCHED ? HANDLE_AT(Message, call, ARG_message, 0) : request_at(call, 0);
    one->traced = request_take(one->handle);
    if (kind == KIND_RELEASE)
        request_set_plan(one->handle, NULL);
}

static void after_any_success(const struct traced *traced)
{
    const struct call *call = traced->call;
    enum kind kind = call->function->kind;
    if (kind == KIND_MESSAGE && sends_message(call))
        send_message(traced);
    if (kind == KIND_MESSAGE && receives_message(call))
        receive_message(traced);
    else if (kind == KIND_PROBE || kind == KIND_MATCH)
        probe(traced);
    else if (kind == KIND_START)
        start(traced);
    else if (kind == KIND_BARRIER)
        collective(traced, comm_of(call), (struct traffic){0});
    else if (kind >= KIND_BCAST && kind < KIND_PUT)
        collective(traced, comm_of(call), traffic_of(call));
    else if (kind >= KIND_PUT && kind <= KIND_READ)
        transfer(traced);
    else if (has(call, ARG_newcomm))
        collective(traced, trace_new_communicator(call), (struct traffic){0});
}

void trace_after(const struct call *call, struct completion *completion, int error)
{
    bool has_succeeded = error == MPI_SUCCESS;
    bool was_idle = has_succeeded && is_poll(call) && has_found_nothing(call);
    const struct traced traced = {
        call, error, perigee_core_trace_keep_call(call->thread, call->node, call->ticks, was_idle)};
    for (uint64_t request; traced.is_kept && (request = request_next_abandoned());)
        record(&traced, (struct trace_operation){.kind = OPERATION_FORGET, .request = request});

    struct traced_request *one = takes_one_request(call) ? completion->few_requests->traced : NULL;
    if (call->function->kind == KIND_COMPLETE)
        complete(&traced, completion);
    else if (one && has_succeeded && call->function->kind == KIND_MATCHED)
        receive_matched(&traced, one);
    else if (one)
        drop_request(one);
    else if (has_succeeded)
        after_any_success(&traced);
    else if (call->function->kind == KIND_MESSAGE && was_truncated(&traced))
        after_truncation(&traced);
}
