#include "mpi/waitall.h"

#include "mpi/error_handlers.h"
#include "mpi/exceptions.h"

#include <stdlib.h>

enum {
    MOST_ON_STACK = 128,
    LARGEST_STATUS_OFFSET = 512,
};

struct waitall {
    int count;
    MPI_Request *requests;
    MPI_Status *statuses;
    MPI_Request *copies; /* a probe, and then the requests */
};

static THREAD_LOCAL const struct waitall *under_way;

/* Where a request holds its status; 0 until a probe has shown it. */
static uintptr_t status_offset;

static enum note_kind note_kind_of(MPI_Request request, bool *is_persistent)
{
    const struct note *note = map_find(&notes, (handle_t)request, 0);
    *is_persistent = note && LOAD(note->state) & NOTE_PERSISTENT;
    return note ? kind_of(note) : NOTE_NONE;
}

/* MPI_Request_get_status leaves out the error, but only it makes ROMIO fill in a read's status. */
static MPI_Status status_of(MPI_Request request, bool is_read)
{
    MPI_Status status = {.MPI_SOURCE = MPI_PROC_NULL};
    uintptr_t offset = LOAD(status_offset);
    int is_complete;
    if (offset)
        memcpy(&status, (const void *)((uintptr_t)request + offset), sizeof status);
    if (!offset || is_read)
        mpi.Request_get_status(request, &is_complete, &status);
    return status;
}

/* ---- The probe: a generalized request ahead of the others. MPI queries it when the wait is over,
 * and before it frees them. ---- */

static int take_statuses(void *context, MPI_Status *own)
{
    const struct waitall *call = context;
    uintptr_t offset = (uintptr_t)own - (uintptr_t)call->copies[0];
    if (offset < LARGEST_STATUS_OFFSET)
        STORE(status_offset, offset);
    for (int i = 0; i < call->count; i++) {
        bool is_persistent, is_read = note_kind_of(call->requests[i], &is_persistent) == NOTE_READ;
        call->statuses[i] = status_of(call->requests[i], is_read);
    }
    own->MPI_ERROR = MPI_SUCCESS;
    return MPI_SUCCESS;
}

static int release_probe(void *context)
{
    (void)context;
    return MPI_SUCCESS;
}

static int cancel_probe(void *context, int is_complete)
{
    (void)is_complete;
    return release_probe(context);
}

void waitall_return_handles(void)
{
    const struct waitall *call = under_way;
    under_way = NULL;
    for (int i = 0; call && i < call->count; i++)
        call->requests[i] = call->copies[i + 1];
}
DEFINE_EXCEPTION_HOOK(waitall_return_handles)

static NEVER_INLINE int wait_behind_probe(waitall_t *real, struct waitall call)
{
    ON_EXCEPTION(waitall_return_handles);
    MPI_Request few[MOST_ON_STACK];
    MPI_Request *many =
        call.count < MOST_ON_STACK ? NULL : malloc(((size_t)call.count + 1) * sizeof *few);
    if (call.count >= MOST_ON_STACK && !many)
        return real(call.count, call.requests, call.statuses);
    call.copies = many ? many : few;
    memcpy(call.copies + 1, call.requests, (size_t)call.count * sizeof *few);
    mpi.Grequest_start(take_statuses, release_probe, cancel_probe, &call, call.copies);
    mpi.Grequest_complete(call.copies[0]);

    const struct waitall *outer = under_way;
    under_way = &call;
    int code = real(call.count + 1, call.copies, MPI_STATUSES_IGNORE);
    waitall_return_handles();
    under_way = outer;
    free(many);
    return code;
}

/* ---- Around the call ---- */

/* They outlive the call, unless they failed. */
static void take_persistent_statuses(const struct waitall *call, const struct awaited *before)
{
    for (int i = 0; i < call->count; i++) {
        bool is_persistent;
        note_kind_of((MPI_Request)before[i].handle, &is_persistent);
        if ((handle_t)call->requests[i] == before[i].handle)
            call->statuses[i] = status_of(call->requests[i], false);
        else
            call->statuses[i] = (MPI_Status){.MPI_SOURCE = MPI_PROC_NULL,
                                             .MPI_ERROR = is_persistent ? MPI_ERR_OTHER : 0};
    }
}

static bool is_inactive(MPI_Request persistent)
{
    MPI_Status status;
    int is_complete = 0;
    mpi.Request_get_status(persistent, &is_complete, &status);
    return is_complete && status.MPI_SOURCE == MPI_ANY_SOURCE;
}

/* One failure ends the wait for the others. */
static void mark_pending(const struct waitall *call, const struct awaited *before)
{
    for (int i = 0; i < call->count; i++) {
        bool is_persistent;
        note_kind_of(call->requests[i], &is_persistent);
        if (call->statuses[i].MPI_ERROR == MPI_SUCCESS &&
            (handle_t)call->requests[i] == before[i].handle &&
            !(is_persistent && is_inactive(call->requests[i])))
            call->statuses[i].MPI_ERROR = MPI_ERR_PENDING;
    }
}

int waitall_carefully(waitall_t *real, int count, MPI_Request *requests, MPI_Status *statuses,
                      const struct completion *completion)
{
    bool has_persistent = false, has_fleeting_status = false, is_valid = true;
    for (int i = 0; i < completion->count; i++) {
        bool is_persistent, is_noted = note_kind_of(requests[i], &is_persistent) != NOTE_NONE;
        has_persistent |= is_persistent;
        has_fleeting_status |= is_noted && !is_persistent;
        is_valid &= requests[i] != 0;
    }
    if (!is_valid || !are_lent(statuses, completion) ||
        !(has_persistent || mpi.waitall_overlooks_errors))
        return real(count, requests, statuses);

    const struct waitall call = {count, requests, statuses, NULL};
    int code;
    if (has_fleeting_status || !LOAD(status_offset)) {
        /* If MPI refuses the call, the probe is not queried. */
        for (int i = 0; i < count; i++)
            statuses[i].MPI_ERROR = MPI_ERR_PENDING;
        code = wait_behind_probe(real, call);
    } else {
        code = real(count, requests, MPI_STATUSES_IGNORE);
        take_persistent_statuses(&call, completion->requests);
    }
    bool has_failed = code != MPI_SUCCESS;
    for (int i = 0; i < count; i++)
        has_failed |= statuses[i].MPI_ERROR != MPI_SUCCESS;
    if (has_failed) {
        mark_pending(&call, completion->requests);
        note_hidden_error(MPI_ERR_IN_STATUS);
    }
    return code;
}
