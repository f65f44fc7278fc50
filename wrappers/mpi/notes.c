#include "mpi/notes.h"

#include <pthread.h>

struct map notes;

struct note *note_create(handle_t handle)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    struct note *note = map_find(&notes, handle, 0);
    if (!note && (note = perigee_core_allocate(sizeof *note)) &&
        !perigee_core_map_add(&notes, handle, 0, note))
        note = NULL;
    pthread_mutex_unlock(&lock);
    return note;
}

void note_drop_group(struct note *copy)
{
    if (copy->wildcard.comm != mpi.world)
        mpi.Group_free(&copy->wildcard.group);
}

struct image_peer *note_wildcard_peer(struct thread *thread, const struct note *copy, int source)
{
    handle_t comm = copy->wildcard.comm;
    if (comm == mpi.world)
        return route(thread, comm, source);
    bool is_same = copy->wildcard.epoch == LOAD(communicator_epoch);
    struct image_peer *peer = is_same ? known_route(thread, comm, source) : NULL;
    if (peer)
        return peer;
    /* Another thread may be freeing the communicator, so only its group is asked. */
    int64_t in_world = world_rank_in(copy->wildcard.group, source);
    return is_same ? route_add(thread, comm, source, in_world, copy->wildcard.epoch)
                   : route(thread, mpi.world, (int)in_world);
}
