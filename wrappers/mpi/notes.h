/* What must be remembered of a request, or a matched message, from one call to a later one.
 *
 * A plain send is counted when it is posted and needs no note, so it does not matter that MPI may
 * give many of them one handle. A note belongs to a handle for good: MPI reuses few handles, and
 * only the thread that holds one writes its note, so there is no lock and no deletion.
 *
 * Once a call has completed a request, another thread may at once be given its handle. So with
 * threads the note is copied before the call, and afterwards cleared only if it is still the same.
 */
#pragma once

#include "mpi/credit.h"

enum note_kind {
    NOTE_NONE,
    NOTE_RECEIVE,
    NOTE_IDLE_RECEIVE,  /* persistent, and not started */
    NOTE_BLIND_RECEIVE, /* whose status will tell nothing */
    NOTE_READ,
    NOTE_EMPTY_READ, /* on a file, whose split read asks for nothing */
    NOTE_SEND,       /* persistent */
    NOTE_TRAFFIC,    /* a persistent collective */
    NOTE_KIND_MASK = 7,
    NOTE_PERSISTENT = 8,
    NOTE_SERIAL_STEP = 16,
};

struct note {
    uint64_t state; /* the above, and a serial number */
    int64_t peer;   /* in the world; or PEER_ANY */
    union {
        struct traffic traffic;
        /* For PEER_ANY. The communicator may be freed before the message comes; its group stays. */
        struct {
            handle_t comm;
            MPI_Group group;
            uint64_t epoch;
        } wildcard;
    };
};

/* A note as it was before a call. */
struct taken_note {
    struct note *place; /* NULL if the handle has none */
    struct note copy;
};

extern struct map notes;

/* NULL if there is no memory. */
struct note *note_create(handle_t handle);
void note_drop_group(struct note *copy);
/* The sender of a message that matched a wildcard. */
struct image_peer *note_wildcard_peer(struct thread *thread, const struct note *copy, int source);

ALWAYS_INLINE enum note_kind kind_of(const struct note *note)
{
    return (enum note_kind)(LOAD(note->state) & NOTE_KIND_MASK);
}

ALWAYS_INLINE struct note *note_for(handle_t handle)
{
    struct note *note = map_find(&notes, handle, 0);
    return LIKELY(note) ? note : note_create(handle);
}

ALWAYS_INLINE void note_set_kind(struct note *note, enum note_kind kind, bool is_persistent)
{
    uint64_t serial = LOAD(note->state) / NOTE_SERIAL_STEP + 1;
    STORE(note->state, serial * NOTE_SERIAL_STEP | kind | (is_persistent ? NOTE_PERSISTENT : 0));
}

/* For a new request that needs no note: its handle's last user may not yet have cleared theirs. */
ALWAYS_INLINE void note_supersede(handle_t handle)
{
    struct note *note = map_find(&notes, handle, 0);
    if (note && kind_of(note) != NOTE_NONE)
        note_set_kind(note, NOTE_NONE, false);
}

ALWAYS_INLINE void note_take(struct taken_note *taken, handle_t handle)
{
    struct note *note = map_find(&notes, handle, 0);
    taken->place = note && kind_of(note) != NOTE_NONE ? note : NULL;
    if (taken->place) {
        taken->copy.state = LOAD(note->state);
        taken->copy.peer = note->peer;
        memcpy(&taken->copy.wildcard, &note->wildcard, sizeof note->wildcard);
    }
}

/* The request is gone. */
ALWAYS_INLINE void note_retire(struct taken_note *taken)
{
    uint64_t state = taken->copy.state, cleared = state / NOTE_SERIAL_STEP * NOTE_SERIAL_STEP;
    if (UNLIKELY(taken->copy.peer == PEER_ANY))
        note_drop_group(&taken->copy);
    if (mpi.has_threads)
        __atomic_compare_exchange_n(&taken->place->state, &state, cleared, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
    else
        STORE(taken->place->state, cleared);
}
