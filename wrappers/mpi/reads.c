#include "mpi/reads.h"

#include "mpi/notes.h"
#include "mpi/traffic.h"

/* A file has one split read at a time. The complement of its handle is no request's. */
static handle_t file_key(const struct call *call)
{
    return ~(is_fortran(call) ? (word)(uint32_t)int_of(call, ARG_fh) : *argument(call, ARG_fh));
}

static bool asks_for_nothing(const struct call *call)
{
    if (has(call, ARG_count))
        return bytes_of(call, ARG_count, ARG_datatype) == 0;
    const struct note *note = map_find(&notes, file_key(call), 0);
    return note && kind_of(note) == NOTE_EMPTY_READ;
}

/* The ROMIO of Open MPI 4 leaves the status of an empty collective read as it was, and at the end
 * of a split one repeats that of the one before. */
uint64_t bytes_read(const struct call *call)
{
    return asks_for_nothing(call) ? 0 : arrival_at(call, 0).bytes;
}

void after_read(const struct call *call)
{
    if (has(call, ARG_status)) {
        credit(call, (struct traffic){.received = bytes_read(call)}, call->ticks);
        return;
    }
    struct note *note = note_for(request_at(call, 0));
    if (note) {
        note->peer = PEER_NONE;
        note_set_kind(note, NOTE_READ, false);
    }
}

void after_split_read_begins(const struct call *call)
{
    struct note *note = note_for(file_key(call));
    if (note)
        note_set_kind(note, asks_for_nothing(call) ? NOTE_EMPTY_READ : NOTE_NONE, false);
}
