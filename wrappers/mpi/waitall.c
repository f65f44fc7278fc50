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
    bool has_reads, is_nested;
    MPI_Request *copies; /* a probe, and then the requests */
};

static THREAD_LOCAL const struct waitall *under_way;

/* Where a request holds its status; 0 until a probe has shown it. */
static uintptr_t status_offset;

/* The kind of the request's note, and whether it is persistent. */
ALWAYS_INLINE uint64_t note_state(handle_t request)
{
    const struct note *note = map_find(&notes, request, 0);
    return note ? LOAD(note->state) % NOTE_SERIAL_STEP : NOTE_NONE;
}

/* MPI_Request_get_status leaves out the error, but only it makes ROMIO fill in a read's status. */
ALWAYS_INLINE void take_status(const struct waitall *call, int i)
{
    const handle_t request = (handle_t)call->requests[i];
    const uintptr_t offset = LOAD(status_offset);
    if (offset)
        memcpy(&call->statuses[i], (const void *)(request + offset), sizeof(MPI_Status));
    else
        call->statuses[i].MPI_ERROR = MPI_SUCCESS;
    int is_complete;
    if (!offset || (call->has_reads && note_state(request) == NOTE_READ))
        mpi.Request_get_status(call->requests[i], &is_complete, &call->statuses[i]);
}

/* ---- The probe: a generalized request ahead of the others. MPI queries it when the wait is over,
 * and before it frees them. ---- */

static int take_statuses(void *context, MPI_Status *own)
{
    const struct waitall *call = context;
    uintptr_t offset = (uintptr_t)own - (uintptr_t)call->copies[0];
    if (offset < LARGEST_STATUS_OFFSET)
        STORE(status_offset, offset);
    for (int i = 0; i < call->count; i++)
        take_status(call, i);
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

static void return_handles(const struct waitall *call)
{
    under_way = NULL;
    for (int i = 0; i < call->count; i++)
        call->requests[i] = call->copies[i + 1];
}

void waitall_return_handles(void)
{
    /* A callback of this call may have made the one that failed. */
    if (under_way && (under_way->is_nested || !is_in_nested_call))
        return_handles(under_way);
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
    call.is_nested = is_in_nested_call;
    memcpy(call.copies + 1, call.requests, (size_t)call.count * sizeof *few);
    mpi.Grequest_start(take_statuses, release_probe, cancel_probe, &call, call.copies);
    mpi.Grequest_complete(call.copies[0]);

    const struct waitall *outer = under_way;
    under_way = &call;
    int code = real(call.count + 1, call.copies, MPI_STATUSES_IGNORE);
    if (under_way)
        return_handles(&call);
    under_way = outer;
    free(many);
    return code;
}

/* ---- Around the call ---- */

/* They outlive the call, unless they failed. */
static void take_persistent_statuses(const struct waitall *call, const struct awaited *before)
{
    for (int i = 0; i < call->count; i++) {
        if ((handle_t)call->requests[i] == before[i].handle) {
            take_status(call, i);
            continue;
        }
        bool has_failed = note_state(before[i].handle) & NOTE_PERSISTENT;
        call->statuses[i] = (MPI_Status){.MPI_SOURCE = MPI_PROC_NULL,
                                         .MPI_ERROR = has_failed ? MPI_ERR_OTHER : MPI_SUCCESS};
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
        bool is_persistent = note_state(before[i].handle) & NOTE_PERSISTENT;
        if (call->statuses[i].MPI_ERROR == MPI_SUCCESS &&
            (handle_t)call->requests[i] == before[i].handle &&
            !(is_persistent && is_inactive(call->requests[i])))
            call->statuses[i].MPI_ERROR = MPI_ERR_PENDING;
    }
}

int waitall_carefully(waitall_t *real, int count, MPI_Request *requests, MPI_Status *statuses,
                      const struct completion *completion)
{
    if (!are_lent(statuses, completion))
        return real(count, requests, statuses);
    struct waitall call = {.count = count, .requests = requests, .statuses = statuses};
    bool has_persistent = false, has_fleeting_status = false;
    for (int i = 0; i < count; i++) {
        if (!requests[i]) /* which MPI will refuse */
            return real(count, requests, statuses);
        const uint64_t state = note_state((handle_t)requests[i]);
        has_persistent |= (state & NOTE_PERSISTENT) != 0;
        has_fleeting_status |= state != NOTE_NONE && !(state & NOTE_PERSISTENT);
        call.has_reads |= state == NOTE_READ;
    }
    if (!has_persistent && !mpi.waitall_overlooks_errors)
        return real(count, requests, statuses);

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
