/* Collectives, one-sided calls and files. */
#include "cases.h"

#include <sys/mman.h>
#include <unistd.h>

/* For the arguments that MPI ignores: reading them would crash, and asking about them would abort.
 */
#define BAD_ARRAY ((void *)8)
#define BAD_TYPE MPI_DATATYPE_NULL
#define BAD_COUNT 12345

static const int places[] = {0, 64, 128, 192};

/* Calls a collective in the form that the variant names. */
#define BLOCKING_OR_NOT(blocking, non_blocking, ...) \
    if (!strcmp(variant, "non-blocking")) {          \
        MPI_Request request;                         \
        MPI_##non_blocking(__VA_ARGS__, &request);   \
        MPI_Wait(&request, MPI_STATUS_IGNORE);       \
    } else                                           \
        MPI_##blocking(__VA_ARGS__)
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define COLLECTIVE(blocking, non_blocking, ...)                      \
    if (!strcmp(variant, "persistent")) {                            \
        MPI_Request request;                                         \
        MPI_##blocking##_init(__VA_ARGS__, MPI_INFO_NULL, &request); \
        for (int i = 0; i < 2; i++) {                                \
            MPI_Start(&request);                                     \
            MPI_Wait(&request, MPI_STATUS_IGNORE);                   \
        }                                                            \
        MPI_Request_free(&request);                                  \
    } else                                                           \
        BLOCKING_OR_NOT(blocking, non_blocking, __VA_ARGS__)
#else
#define COLLECTIVE BLOCKING_OR_NOT
#endif

/* Three ranks; the root is rank 1. */
static void every_collective(void)
{
    const int rising[] = {1, 2, 3}, own[] = {rank + 1, rank + 1, rank + 1};
    const MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_DOUBLE};
    const MPI_Datatype own_types[] = {types[rank], types[rank], types[rank]};
    COLLECTIVE(Barrier, Ibarrier, WORLD);
    COLLECTIVE(Bcast, Ibcast, in, 5, MPI_INT, 1, WORLD);
    COLLECTIVE(Reduce, Ireduce, out, in, 5, MPI_INT, MPI_SUM, 1, WORLD);
    COLLECTIVE(Allreduce, Iallreduce, out, in, 5, MPI_INT, MPI_SUM, WORLD);
    COLLECTIVE(Scan, Iscan, out, in, 5, MPI_INT, MPI_SUM, WORLD);
    COLLECTIVE(Exscan, Iexscan, out, in, 5, MPI_INT, MPI_SUM, WORLD);
    COLLECTIVE(Reduce_scatter, Ireduce_scatter, out, in, rising, MPI_INT, MPI_SUM, WORLD);
    COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, out, in, 5, MPI_INT, MPI_SUM, WORLD);
    COLLECTIVE(Gather, Igather, out, 5, MPI_INT, in, 5, MPI_INT, 1, WORLD);
    COLLECTIVE(Gatherv, Igatherv, out, rank + 1, MPI_INT, in, rising, places, MPI_INT, 1, WORLD);
    /* MPICH 4.0 cannot start a persistent MPI_Scatter twice. */
    if (strcmp(variant, "persistent") != 0) {
        COLLECTIVE(Scatter, Iscatter, out, 5, MPI_INT, in, 5, MPI_INT, 1, WORLD);
    }
    COLLECTIVE(Scatterv, Iscatterv, out, rising, places, MPI_INT, in, rank + 1, MPI_INT, 1, WORLD);
    COLLECTIVE(Allgather, Iallgather, out, 5, MPI_INT, in, 5, MPI_INT, WORLD);
    COLLECTIVE(Allgatherv, Iallgatherv, out, rank + 1, MPI_INT, in, rising, places, MPI_INT, WORLD);
    COLLECTIVE(Alltoall, Ialltoall, out, 5, MPI_INT, in, 5, MPI_INT, WORLD);
    COLLECTIVE(Alltoallv, Ialltoallv, out, rising, places, MPI_INT, in, own, places, MPI_INT,
               WORLD);
    COLLECTIVE(Alltoallw, Ialltoallw, out, rising, places, types, in, own, places, own_types,
               WORLD);
}

/* Three ranks; the root is rank 1. */
static void ignored_arguments(void)
{
    const int rising[] = {1, 2, 3}, fives[] = {5, 5, 5};
    const MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT};
    if (rank == 1) {
        MPI_Reduce(MPI_IN_PLACE, in, 5, MPI_INT, MPI_SUM, 1, WORLD);
        MPI_Gather(MPI_IN_PLACE, BAD_COUNT, BAD_TYPE, in, 5, MPI_INT, 1, WORLD);
        MPI_Gatherv(MPI_IN_PLACE, BAD_COUNT, BAD_TYPE, in, rising, places, MPI_INT, 1, WORLD);
        MPI_Scatter(out, 5, MPI_INT, MPI_IN_PLACE, BAD_COUNT, BAD_TYPE, 1, WORLD);
        MPI_Scatterv(out, rising, places, MPI_INT, MPI_IN_PLACE, BAD_COUNT, BAD_TYPE, 1, WORLD);
    } else {
        MPI_Reduce(out, NULL, 5, MPI_INT, MPI_SUM, 1, WORLD);
        MPI_Gather(out, 5, MPI_INT, NULL, BAD_COUNT, BAD_TYPE, 1, WORLD);
        MPI_Gatherv(out, rank + 1, MPI_INT, NULL, BAD_ARRAY, BAD_ARRAY, BAD_TYPE, 1, WORLD);
        MPI_Scatter(NULL, BAD_COUNT, BAD_TYPE, in, 5, MPI_INT, 1, WORLD);
        MPI_Scatterv(NULL, BAD_ARRAY, BAD_ARRAY, BAD_TYPE, in, rank + 1, MPI_INT, 1, WORLD);
    }
    MPI_Allreduce(MPI_IN_PLACE, in, 5, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter(MPI_IN_PLACE, in, rising, MPI_INT, MPI_SUM, WORLD);
    MPI_Allgather(MPI_IN_PLACE, BAD_COUNT, BAD_TYPE, in, 5, MPI_INT, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, BAD_COUNT, BAD_TYPE, in, rising, places, MPI_INT, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, BAD_COUNT, BAD_TYPE, in, 5, MPI_INT, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, BAD_ARRAY, BAD_ARRAY, BAD_TYPE, in, fives, places, MPI_INT, WORLD);
    MPI_Alltoallw(MPI_IN_PLACE, BAD_ARRAY, BAD_ARRAY, BAD_ARRAY, in, fives, places, types, WORLD);
}

/* An array that a reader cannot run past without a crash. */
static const int *fenced(int count, const int *values)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), bytes = (size_t)count * sizeof *values;
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    return memcpy(pages + page - bytes, values, bytes);
}

/* Ranks 0 and 1 face rank 2. The root is rank 0. */
static void intercommunicator(void)
{
    MPI_Comm side, inter;
    MPI_Comm_split(WORLD, rank == 2, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank == 2 ? 0 : 2, 0, &inter);
    int root = (int[]){MPI_ROOT, MPI_PROC_NULL, 0}[rank];
    const int *counts = rank == 2 ? fenced(2, (int[]){1, 2}) : fenced(1, (int[]){3});
    const int *fives = fenced(rank == 2 ? 2 : 1, (int[]){5, 5});
    MPI_Bcast(in, 5, MPI_INT, root, inter);
    MPI_Reduce(out, in, 5, MPI_INT, MPI_SUM, root, inter);
    MPI_Gatherv(out, 3, MPI_INT, in, rank ? BAD_ARRAY : counts, places, MPI_INT, root, inter);
    MPI_Scatter(out, 5, MPI_INT, in, 5, MPI_INT, root, inter);
    MPI_Allgatherv(out, rank + 1, MPI_INT, in, counts, places, MPI_INT, inter);
    MPI_Alltoallv(out, fives, places, MPI_INT, in, fives, places, MPI_INT, inter);
}

/* Three ranks in a line that does not wrap. */
static void grid(void)
{
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &line);
    COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, out, 5, MPI_INT, in, 5, MPI_INT, line);
    COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, out, 5, MPI_INT, in, 5, MPI_INT, line);
    /* One element goes down the line, and two go up. */
    const int *sent = fenced(2, (int[]){1, 2}), *received = fenced(2, (int[]){2, 1});
    COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, out, sent, places, MPI_INT, in, received,
               places, MPI_INT, line);
}

/* Three ranks. In the directed graph 0 sends to 1 and 2; in the other, 0 and 1 are joined. */
static void graphs(void)
{
    MPI_Comm star, pair;
    int sources = rank ? 1 : 0, destinations = rank ? 0 : 2;
    MPI_Dist_graph_create_adjacent(WORLD, sources, (int[]){0}, MPI_UNWEIGHTED, destinations,
                                   (int[]){1, 2}, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &star);
    const MPI_Aint offsets[] = {0, 64, 128};
    const MPI_Datatype types[] = {MPI_DOUBLE, MPI_DOUBLE, MPI_DOUBLE};
    /* MPICH 4.0 itself checks these arrays to the communicator's size. */
    MPI_Neighbor_alltoallw(out, (int[]){1, 2, 99}, offsets, types, in, (int[]){rank, 99, 99},
                           offsets, types, star);
    MPI_Neighbor_allgatherv(out, 5, MPI_INT, in, fenced(sources, (int[]){5}), places, MPI_INT,
                            star);
    MPI_Graph_create(WORLD, 3, (int[]){1, 2, 2}, (int[]){1, 0}, 0, &pair);
    MPI_Neighbor_alltoall(out, 5, MPI_INT, in, 5, MPI_INT, pair);
}

static void one_sided(void)
{
    MPI_Win window;
    MPI_Request request;
    void *base;
    int peer = !rank;
    MPI_Win_allocate(4096, 8, MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_lock_all(0, window);
    MPI_Put(out, 1, MPI_INT, peer, 0, 1, MPI_INT, window);
    MPI_Put(out, 99, MPI_INT, MPI_PROC_NULL, 0, 99, MPI_INT, window);
    MPI_Get(in, 2, MPI_INT, peer, 10, 2, MPI_INT, window);
    MPI_Accumulate(out, 3, MPI_INT, peer, 20, 3, MPI_INT, MPI_SUM, window);
    MPI_Get_accumulate(out, 4, MPI_INT, in + 100, 4, MPI_INT, peer, 30, 4, MPI_INT, MPI_SUM,
                       window);
    MPI_Fetch_and_op(out, in + 200, MPI_LONG, peer, 40, MPI_SUM, window);
    MPI_Fetch_and_op(NULL, in + 304, MPI_LONG, peer, 50, MPI_NO_OP, window);
    MPI_Compare_and_swap(out, out + 8, in + 400, MPI_LONG, peer, 60, window);
    MPI_Rput(out, 5, MPI_INT, peer, 70, 5, MPI_INT, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Rget(in + 500, 6, MPI_INT, peer, 80, 6, MPI_INT, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Raccumulate(out, 7, MPI_INT, peer, 90, 7, MPI_INT, MPI_SUM, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Rget_accumulate(NULL, 0, BAD_TYPE, in + 600, 8, MPI_INT, peer, 100, 8, MPI_INT, MPI_NO_OP,
                        window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

/* The file grows to 2000 bytes. */
static void files(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_Offset own = 1000 * rank;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_ordered(file, out, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_at_all(file, own, out, 250, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_seek(file, own, MPI_SEEK_SET);
    MPI_File_write(file, out, 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, own, out, 3, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_write_all_begin(file, out, 4, MPI_INT);
    MPI_File_write_all_end(file, out, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(WORLD);

    MPI_File_read_at(file, 1900, in, 250, MPI_INT, MPI_STATUS_IGNORE);
    soil_stack();
    MPI_File_read(file, in, 0, MPI_INT, MPI_STATUS_IGNORE);
    soil_stack();
    MPI_File_read_all(file, in, 5, MPI_INT, MPI_STATUS_IGNORE);
    soil_stack();
    MPI_File_read_at_all(file, own, in, rank, MPI_INT, MPI_STATUS_IGNORE);
    soil_stack();
    MPI_File_read_shared(file, in, 0, MPI_INT, MPI_STATUS_IGNORE);
    soil_stack();
    MPI_File_read_ordered(file, in, rank, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iread_at(file, own, in, 6, MPI_INT, &request);
    soil_stack();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_read_at_all_begin(file, own, in, 7, MPI_INT);
    soil_stack();
    MPI_File_read_at_all_end(file, in, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

/* Each status starts out as nonsense, and a split read that brings something comes first. */
static void empty_reads(void)
{
    MPI_File file;
    MPI_Datatype nothing;
    MPI_Status room, *status = strcmp(variant, "ignored") ? &room : MPI_STATUS_IGNORE;
    MPI_Type_contiguous(0, MPI_INT, &nothing);
    MPI_Type_commit(&nothing);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_size(file, 1000);
    const int counts[] = {5, 0, 3, 2};
    for (int i = 0; i < 4; i++) {
        MPI_Datatype type = i == 2 ? nothing : MPI_INT;
#define SOILED(call) (memset(&room, 0x55, sizeof room), soil_stack(), call)
        SOILED(MPI_File_read_all(file, in, counts[i], type, status));
        SOILED(MPI_File_read_at_all(file, 0, in, counts[i], type, status));
        SOILED(MPI_File_read_ordered(file, in, counts[i], type, status));
        MPI_File_read_all_begin(file, in, counts[i], type);
        SOILED(MPI_File_read_all_end(file, in, status));
        MPI_File_read_at_all_begin(file, 0, in, counts[i], type);
        SOILED(MPI_File_read_at_all_end(file, in, status));
        MPI_File_read_ordered_begin(file, in, counts[i], type);
        SOILED(MPI_File_read_ordered_end(file, in, status));
    }
    MPI_File_close(&file);
    MPI_Type_free(&nothing);
}

RUN_CASES(MPI_THREAD_SINGLE, CASE(every_collective), CASE(ignored_arguments),
          CASE(intercommunicator), CASE(grid), CASE(graphs), CASE(one_sided), CASE(files),
          CASE(empty_reads))
