#include "mpi/completion.h"

bool f08_counts_from_zero[REGION_FIRST_USER];

void settle_blindly(const struct call *call, int64_t peer, struct traffic traffic, uint64_t ticks)
{
    if (peer == PEER_NONE)
        credit(call, traffic, ticks);
    else
        credit_receive(call, route(call->thread, mpi.world, (int)peer), traffic.received, ticks);
}

/* Some of several requests may have succeeded, and one that failed may be gone all the same. */
void after_failed_completion(const struct call *call, const struct completion *completion,
                             int error)
{
    for (int i = 0; i < completion->count; i++)
        is_noted(&completion->requests[i]);
    int error_class = MPI_ERR_OTHER;
    mpi.Error_class(error, &error_class);
    /* After an error, Open MPI's Fortran bindings copy no results back. */
    bool has_verdicts = error_class == MPI_ERR_IN_STATUS && has(call, ARG_statuses) &&
                        !(IS_OPEN_MPI && is_fortran(call));
    for (int i = 0; has_verdicts && i < completed_count(call, completion); i++) {
        struct awaited *request = completed_request(call, completion, i);
        struct arrival arrival = arrival_at(call, (size_t)i);
        if (request && request->note.place && arrival.error == MPI_SUCCESS) {
            settle(call, &request->note, arrival, 0);
            request->note.place = NULL;
        }
    }
    for (int i = 0; i < completion->count; i++) {
        struct awaited *request = &completion->requests[i];
        if (request->note.place && request_at(call, (size_t)i) != request->handle)
            note_retire(&request->note);
    }
}

void after_start(const struct call *call)
{
    int count = has(call, ARG_count) ? int_of(call, ARG_count) : 1;
    for (int i = 0; i < count; i++) {
        struct note *note = map_find(&notes, request_at(call, (size_t)i), 0);
        uint64_t ticks = call->ticks / (uint64_t)count;
        if (note && kind_of(note) == NOTE_SEND)
            credit_send(call, route(call->thread, mpi.world, (int)note->peer), note->traffic.sent,
                        ticks);
        else if (note && kind_of(note) == NOTE_TRAFFIC)
            credit(call, note->traffic, ticks);
        else if (note && kind_of(note) == NOTE_IDLE_RECEIVE)
            note_set_kind(note, NOTE_RECEIVE, true);
    }
}

#ifdef OPEN_MPI

void learn_first_index(const struct function *function, void *real)
{
    (void)function, (void)real;
}

#else

/* Serves as each of a generalized request's callbacks. */
static int succeed(void)
{
    return MPI_SUCCESS;
}

void learn_first_index(const struct function *function, void *real)
{
    uint8_t index_at = function->at[ARG_index] | function->at[ARG_indices];
    if (!index_at)
        return;
    __typeof__(PMPI_Grequest_start) *start = library_next("PMPI_Grequest_start");
    __typeof__(PMPI_Grequest_complete) *complete = library_next("PMPI_Grequest_complete");
    void *callback = succeed;
    MPI_Request request;
    if (!start || !complete || start(callback, callback, callback, NULL, &request) != MPI_SUCCESS)
        return;
    complete(request);

    /* A count, the requests, one or two integers of which one is the index, a status, ierror. */
    int count = 1, integers[2] = {1, 1}, error;
    MPI_Status status;
    if (function->parameter_count == 4)
        ((void (*)(int *, void *, int *, void *, int *))real)(&count, &request, &integers[0],
                                                              &status, &error);
    else
        ((void (*)(int *, void *, int *, int *, void *, int *))real)(&count, &request, &integers[0],
                                                                     &integers[1], &status, &error);
    STORE(f08_counts_from_zero[function->region], integers[index_at - 3] == 0);
}

#endif
