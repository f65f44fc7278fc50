/* The Wait and Test calls. What a non-blocking receive brought is credited to the call that
 * completes it, which is when it becomes known. */
#pragma once

#include "mpi/notes.h"

/* MPI overwrites the handle of a request that it completes. */
struct awaited {
    handle_t handle;
    struct taken_note note;
    struct traced_request *traced;
};

enum {
    FEW_REQUESTS = 8
};

struct completion {
    int count; /* 0 if there is nothing to follow */
    struct awaited *requests;
    struct awaited few_requests[FEW_REQUESTS];
    MPI_Status few_statuses[FEW_REQUESTS];
};

ALWAYS_INLINE void before_completion(struct call *call, struct completion *completion)
{
    int count = has(call, ARG_count) ? int_of(call, ARG_count) : 1;
    struct awaited *requests = completion->few_requests;
    MPI_Status *statuses = completion->few_statuses;
    if (UNLIKELY(count > FEW_REQUESTS)) {
        requests = scratch_reserve(&call->thread->scratch,
                                   (size_t)count * (sizeof *requests + sizeof *statuses));
        statuses = requests ? (MPI_Status *)(requests + count) : NULL;
    }
    /* Wrong arguments are for MPI to refuse. */
    if (UNLIKELY(count <= 0 || !requests ||
                 !pointer_of(call, either(call, ARG_request, ARG_requests))))
        count = 0;
    else
        lend_status(call, either(call, ARG_status, ARG_statuses), statuses);
    completion->count = count;
    completion->requests = requests;

    for (int i = 0; i < count; i++) {
        requests[i].handle = request_at(call, (size_t)i);
        if (mpi.has_threads)
            note_take(&requests[i].note, requests[i].handle);
    }
}

ALWAYS_INLINE bool is_waitall(const struct call *call)
{
    return has(call, ARG_statuses) && !has(call, ARG_flag) && !has(call, ARG_outcount);
}

ALWAYS_INLINE bool are_lent(const MPI_Status *statuses, const struct completion *completion)
{
    return completion->count &&
           statuses == (completion->count > FEW_REQUESTS
                            ? (const MPI_Status *)(completion->requests + completion->count)
                            : completion->few_statuses);
}

/* With several requests, there is no telling which it waits for. */
ALWAYS_INLINE void expect_sender(const struct call *call, const struct completion *completion)
{
    const struct note *note =
        completion->count == 1 ? map_find(&notes, completion->requests[0].handle, 0) : NULL;
    if (note &&
        (kind_of(note) == NOTE_RECEIVE || (!IS_OPEN_MPI && kind_of(note) == NOTE_BLIND_RECEIVE)))
        STORE(call->thread->stored->peer, note->peer);
}

/* Whether the request has a note, which is then in request->note. */
ALWAYS_INLINE bool is_noted(struct awaited *request)
{
    if (!mpi.has_threads)
        note_take(&request->note, request->handle);
    return request->note.place != NULL;
}

void warn_of_blind_receive(void);

ALWAYS_INLINE void settle(const struct call *call, struct taken_note *note, struct arrival arrival,
                          uint64_t ticks)
{
    enum note_kind kind = kind_of(&note->copy);
    /* Open MPI may tell of a persistent request's failure only there. */
    bool has_failed = IS_OPEN_MPI && has(call, ARG_statuses) && arrival.error != MPI_SUCCESS;
    if (LIKELY(kind == NOTE_RECEIVE && !arrival.is_cancelled && arrival.source >= 0 &&
               !has_failed)) {
        struct image_peer *peer =
            LIKELY(note->copy.peer != PEER_ANY)
                ? route(call->thread, mpi.world, (int)note->copy.peer)
                : note_wildcard_peer(call->thread, &note->copy, arrival.source);
        credit_receive(call, peer, arrival.bytes, ticks);
    } else if (kind == NOTE_READ) { /* whose is_cancelled the MPIs leave unset */
        credit(call, (struct traffic){.received = arrival.bytes}, ticks);
    } else if (!IS_OPEN_MPI && kind == NOTE_BLIND_RECEIVE && call->node) {
        warn_of_blind_receive();
    }
    if (LIKELY(!(note->copy.state & NOTE_PERSISTENT)))
        note_retire(note);
    else if (kind == NOTE_RECEIVE) /* MPICH would repeat a partitioned one's status */
        note_set_kind(note->place, NOTE_IDLE_RECEIVE, true);
}

/* By region. Against the standard, the mpi_f08 of MPICH 4.0 numbers requests as C does. */
extern bool f08_counts_from_zero[REGION_FIRST_USER];

ALWAYS_INLINE int first_index(const struct call *call)
{
    if (call->binding == BINDING_F08)
        return !LOAD(f08_counts_from_zero[call->function->region]);
    return is_fortran(call);
}

/* The request that the i-th status is about; NULL if there is none. */
ALWAYS_INLINE struct awaited *completed_request(const struct call *call,
                                                const struct completion *completion, int i)
{
    if (has(call, ARG_index) || has(call, ARG_indices))
        i = int_at(call, either(call, ARG_index, ARG_indices), (size_t)i) - first_index(call);
    return i >= 0 && i < completion->count ? &completion->requests[i] : NULL;
}

ALWAYS_INLINE int completed_count(const struct call *call, const struct completion *completion)
{
    if (has(call, ARG_outcount))
        return LESSER(int_at(call, ARG_outcount, 0), completion->count);
    return has(call, ARG_statuses) ? completion->count : 1;
}

ALWAYS_INLINE void after_completion(const struct call *call, const struct completion *completion)
{
    if (!completion->count || (has(call, ARG_flag) && !int_at(call, ARG_flag, 0)))
        return;
    int count = completed_count(call, completion);
    uint64_t noted = 0;
    for (int i = 0; i < count; i++) {
        struct awaited *request = completed_request(call, completion, i);
        noted += request && is_noted(request);
    }
    /* The call's time is shared equally among its messages. */
    uint64_t ticks = noted > 1 ? call->ticks / noted : call->ticks;
    for (int i = 0; i < count && noted; i++) {
        struct awaited *request = completed_request(call, completion, i);
        if (request && request->note.place)
            settle(call, &request->note, arrival_at(call, (size_t)i), ticks);
    }
}

void after_failed_completion(const struct call *call, const struct completion *completion,
                             int error);
/* By region, for the Wait and Test calls that the program has made. */
extern bool completes_requests[REGION_FIRST_USER];
void after_start(const struct call *call);
/* Fills in f08_counts_from_zero, by giving `real` a request of its own to complete. */
void learn_first_index(const struct function *function, void *real);
