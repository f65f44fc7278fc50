#include "mpi/traffic.h"

/* A process's place in a communicator. */
struct place {
    int rank, size;
    int peers; /* the size of the remote group, if there is one */
    bool is_inter;
};

static struct place place_in(const struct call *call)
{
    MPI_Comm comm = (MPI_Comm)comm_of(call);
    struct place place = {0};
    int is_inter = 0;
    mpi.Comm_rank(comm, &place.rank);
    mpi.Comm_size(comm, &place.size);
    if ((handle_t)HANDLE_OF(comm) != mpi.world)
        mpi.Comm_test_inter(comm, &is_inter);
    place.is_inter = is_inter;
    place.peers = place.size;
    if (is_inter)
        mpi.Comm_remote_size(comm, &place.peers);
    return place;
}

/* One direction of a call: a count or an array of them, and a type or an array of them. */
struct side {
    enum role count, counts, type, types;
};

static const struct side sending = {ARG_sendcount, ARG_sendcounts, ARG_sendtype, ARG_sendtypes};
static const struct side receiving = {ARG_recvcount, ARG_recvcounts, ARG_recvtype, ARG_recvtypes};
static const struct side reducing = {ARG_recvcount, ARG_recvcounts, ARG_datatype, ARG_recvtypes};

/* The bytes in the blocks from `first` up to `end`. */
static uint64_t blocks(const struct call *call, const struct side *side, int first, int end)
{
    if (end <= first)
        return 0;
    if (!has(call, side->counts))
        return (uint64_t)(end - first) * bytes_of(call, side->count, side->type);
    uint64_t bytes = 0;
    int64_t elements = 0;
    for (size_t i = (size_t)first; i < (size_t)end; i++) {
        int64_t count = count_at(call, side->counts, i);
        if (!has(call, side->types))
            elements += count;
        else if (count > 0)
            bytes += bytes_in(count, HANDLE_AT(Type, call, side->types, i));
    }
    return elements > 0 ? bytes_in(elements, type_of(call, side->type)) : bytes;
}

static uint64_t own_block(const struct call *call, const struct side *side, struct place place)
{
    return blocks(call, side, place.rank, place.rank + 1);
}

/* ---- Collectives ---- */

static struct traffic rooted_traffic(const struct call *call, struct place place)
{
    int root = int_of(call, ARG_root);
    /* Across an intercommunicator the root only gives or takes, and its own group does neither. */
    bool is_root = place.is_inter ? root == MPI_ROOT : root == place.rank;
    bool is_leaf = !place.is_inter || root >= 0;
    enum kind kind = call->function->kind;
    if (!is_root && !is_leaf)
        return (struct traffic){0};

    if (kind == KIND_BCAST || kind == KIND_REDUCE) {
        uint64_t bytes = bytes_of(call, ARG_count, ARG_datatype);
        return kind == KIND_BCAST ? (struct traffic){is_root ? bytes : 0, is_root ? 0 : bytes}
                                  : (struct traffic){is_leaf ? bytes : 0, is_root ? bytes : 0};
    }

    bool gathers = kind == KIND_GATHER;
    const struct side *whole = gathers ? &receiving : &sending;
    const struct side *part = gathers ? &sending : &receiving;
    uint64_t of_root = is_root ? blocks(call, whole, 0, place.peers) : 0, of_leaf = 0;
    if (is_leaf) {
        bool is_kept = is_root && is_in_place(call, gathers ? ARG_sendbuf : ARG_recvbuf);
        of_leaf = own_block(call, is_kept ? whole : part, place);
    }
    return gathers ? (struct traffic){of_leaf, of_root} : (struct traffic){of_root, of_leaf};
}

static struct traffic collective_traffic(const struct call *call)
{
    struct place place = place_in(call);
    if (has(call, ARG_root))
        return rooted_traffic(call, place);
    if (call->function->kind == KIND_EXSCAN) {
        uint64_t bytes = bytes_of(call, ARG_count, ARG_datatype);
        return (struct traffic){bytes, place.rank ? bytes : 0};
    }
    if (call->function->kind == KIND_REDUCE_SCATTER)
        return (struct traffic){blocks(call, &reducing, 0, place.size),
                                own_block(call, &reducing, place)};

    const struct side *source = is_in_place(call, ARG_sendbuf) ? &receiving : &sending;
    uint64_t sent = call->function->kind == KIND_ALLGATHER ? own_block(call, source, place)
                                                           : blocks(call, source, 0, place.peers);
    return (struct traffic){sent, blocks(call, &receiving, 0, place.peers)};
}

/* At the edge of a grid that does not wrap, a block has no neighbour and does not move. */
static struct traffic grid_traffic(const struct call *call, MPI_Comm comm, int *destinations)
{
    struct traffic traffic = {0};
    int dimensions = 0;
    mpi.Cartdim_get(comm, &dimensions);
    for (int dimension = 0; dimension < dimensions; dimension++) {
        int neighbors[2];
        mpi.Cart_shift(comm, dimension, 1, &neighbors[0], &neighbors[1]);
        for (int block = 2 * dimension; block < 2 * dimension + 2; block++) {
            if (neighbors[block % 2] == MPI_PROC_NULL)
                continue;
            ++*destinations;
            traffic.sent += blocks(call, &sending, block, block + 1);
            traffic.received += blocks(call, &receiving, block, block + 1);
        }
    }
    return traffic;
}

static struct traffic neighbor_traffic(const struct call *call)
{
    MPI_Comm comm = (MPI_Comm)comm_of(call);
    int topology = MPI_UNDEFINED, sources = 0, destinations = 0, is_weighted;
    struct traffic traffic;
    mpi.Topo_test(comm, &topology);
    if (topology == MPI_CART) {
        traffic = grid_traffic(call, comm, &destinations);
    } else {
        if (topology == MPI_DIST_GRAPH) {
            mpi.Dist_graph_neighbors_count(comm, &sources, &destinations, &is_weighted);
        } else if (topology == MPI_GRAPH) {
            mpi.Graph_neighbors_count(comm, place_in(call).rank, &sources);
            destinations = sources;
        }
        traffic = (struct traffic){blocks(call, &sending, 0, destinations),
                                   blocks(call, &receiving, 0, sources)};
    }
    /* Like MPI_Allgather, it gives its one block once, however many take it. */
    if (call->function->kind == KIND_NEIGHBOR_ALLGATHER && destinations)
        traffic.sent /= (uint64_t)destinations;
    return traffic;
}

/* ---- One-sided calls ---- */

static struct traffic one_sided_traffic(const struct call *call)
{
    if (int_of(call, ARG_target_rank) == MPI_PROC_NULL)
        return (struct traffic){0};
    bool only_fetches = has(call, ARG_op) && HANDLE(Op, call, ARG_op) == mpi.no_op;
    if (!has(call, ARG_origin_count)) {
        /* One element. MPI_Compare_and_swap, which has no operation, sends two. */
        uint64_t bytes = bytes_in(1, type_of(call, ARG_datatype));
        uint64_t sent = has(call, ARG_op) ? bytes : 2 * bytes;
        return (struct traffic){only_fetches ? 0 : sent, bytes};
    }
    uint64_t origin = only_fetches ? 0 : bytes_of(call, ARG_origin_count, ARG_origin_datatype);
    if (call->function->kind == KIND_GET)
        return (struct traffic){.received = origin};
    bool fetches = call->function->kind == KIND_FETCH;
    return (struct traffic){origin,
                            fetches ? bytes_of(call, ARG_result_count, ARG_result_datatype) : 0};
}

struct traffic traffic_slowly(const struct call *call)
{
    switch (call->function->kind) {
    case KIND_NEIGHBOR_ALLGATHER:
    case KIND_NEIGHBOR_ALLTOALL:
        return neighbor_traffic(call);
    case KIND_PUT:
    case KIND_GET:
    case KIND_FETCH:
        return one_sided_traffic(call);
    case KIND_WRITE:
        return (struct traffic){.sent = bytes_of(call, ARG_count, ARG_datatype)};
    default:
        return collective_traffic(call);
    }
}
