#include "mpi/peers.h"

#include "mpi/traced_communicators.h"

#include <pthread.h>

uint64_t communicator_epoch;

static MPI_Group world_group;
static bool has_world_group;
static pthread_mutex_t world_lock = PTHREAD_MUTEX_INITIALIZER;

/* From a handle to whether it is a live communicator that the program made. */
static struct map communicators;
static pthread_mutex_t communicators_lock = PTHREAD_MUTEX_INITIALIZER;

void peers_set_world(const MPI_Group *world)
{
    pthread_mutex_lock(&world_lock);
    if (has_world_group)
        mpi.Group_free(&world_group);
    has_world_group = world != NULL;
    if (world)
        world_group = *world;
    pthread_mutex_unlock(&world_lock);
}

static void set_liveness(handle_t comm, bool is_live)
{
    pthread_mutex_lock(&communicators_lock);
    bool *flag = map_find(&communicators, comm, 0);
    /* A handle that comes back may have been used after its free began, by an attribute's
     * destructor, or have been freed behind the wrappers' back. */
    if (flag || !is_live)
        __atomic_fetch_add(&communicator_epoch, 1, __ATOMIC_RELAXED);
    if (!flag && (flag = perigee_core_allocate(sizeof *flag)) &&
        !perigee_core_map_add(&communicators, comm, 0, flag))
        flag = NULL;
    if (flag)
        STORE(*flag, is_live);
    pthread_mutex_unlock(&communicators_lock);
}

void communicator_created(handle_t comm)
{
    if (comm != mpi.no_comm)
        set_liveness(comm, true);
}

void communicator_freed(handle_t comm)
{
    set_liveness(comm, false);
    trace_forget_communicator(comm);
}

MPI_Group peers_group(handle_t comm)
{
    int is_inter = 0;
    MPI_Group group;
    mpi.Comm_test_inter((MPI_Comm)comm, &is_inter);
    (is_inter ? mpi.Comm_remote_group : mpi.Comm_group)((MPI_Comm)comm, &group);
    return group;
}

int64_t world_rank_in(MPI_Group group, int rank)
{
    int in_world = MPI_UNDEFINED, size = 0, has_world = 0;
    mpi.Group_size(group, &size);
    if (rank < 0 || rank >= size)
        return PEER_NONE;
    pthread_mutex_lock(&world_lock);
    if (has_world_group) {
        mpi.Group_translate_ranks(group, 1, &rank, world_group, &in_world);
    } else if (mpi.Initialized(&has_world) == MPI_SUCCESS && has_world) {
        /* In a callback of MPI_Finalize, or if another tool took MPI_Init. */
        MPI_Group world = peers_group(mpi.world);
        mpi.Group_translate_ranks(group, 1, &rank, world, &in_world);
        mpi.Group_free(&world);
    }
    pthread_mutex_unlock(&world_lock);
    return in_world < 0 ? PEER_OUTSIDE : in_world;
}

static int64_t translate(handle_t comm, int rank)
{
    if (comm == mpi.world)
        return rank;
    MPI_Group group = peers_group(comm);
    int64_t peer = world_rank_in(group, rank);
    mpi.Group_free(&group);
    return peer;
}

struct image_peer *route_add(struct thread *thread, handle_t comm, int rank, int64_t peer,
                             uint64_t epoch)
{
    if (thread->routes_epoch != epoch) {
        perigee_core_map_clear(&thread->routes);
        thread->routes_epoch = epoch;
    }
    struct image_peer *record = perigee_core_peer(thread, peer);
    perigee_core_map_add(&thread->routes, comm, (uint32_t)rank, record);
    return record;
}

struct image_peer *route_slowly(struct thread *thread, handle_t comm, int rank)
{
    uint64_t epoch = LOAD(communicator_epoch);
    return route_add(thread, comm, rank, translate(comm, rank), epoch);
}

int64_t expected_peer_slowly(struct thread *thread, handle_t comm, int rank)
{
    const bool *is_live = map_find(&communicators, comm, 0);
    int64_t peer = is_live && LOAD(*is_live) ? translate(comm, rank) : PEER_NONE;
    if (peer != PEER_NONE)
        route_add(thread, comm, rank, peer, LOAD(communicator_epoch));
    return peer;
}
