/* Each case is a row of scenes. In each, rank 1 sleeps in the region "solve" and is late for the
 * MPI call that follows, so another rank has to wait. */
#include "cases.h"

#include <perigee.h>
#include <unistd.h>

enum {
    LATE_RANK = 1,
    LATE_US = 200000
};

static void begin_scene(void)
{
    MPI_Barrier(WORLD);
    if (rank != LATE_RANK)
        return;
    PERIGEE_SCOPE("solve");
    usleep(LATE_US);
}

/* ---- Windows, on three ranks ---- */

static MPI_Win window;

static void put(int target)
{
    MPI_Put(out, 8, MPI_BYTE, target, 0, 8, MPI_BYTE, window);
}

static MPI_Group group_of(int member)
{
    MPI_Group all, one;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &member, &one);
    MPI_Group_free(&all);
    return one;
}

static void access_and_exposure(int origin, int target, bool is_late_to_complete)
{
    MPI_Group partner = group_of(rank == origin ? target : origin);
    if (!is_late_to_complete)
        begin_scene();
    if (rank == target)
        MPI_Win_post(partner, 0, window);
    if (rank == origin) {
        MPI_Win_start(partner, 0, window);
        put(target);
    }
    MPI_Group_free(&partner);
    if (is_late_to_complete)
        begin_scene();
    if (rank == origin)
        MPI_Win_complete(window);
    if (rank == target)
        MPI_Win_wait(window);
}

/* The late rank holds the lock on rank 2's window, and rank 0 wants it. */
static void contend(bool holds_all, bool wants_all)
{
    const bool is_on_all = rank == LATE_RANK ? holds_all : wants_all;
    MPI_Barrier(WORLD);
    if (rank == 0)
        begin_scene();
    if (rank != 2) {
        is_on_all ? MPI_Win_lock_all(0, window) : MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, window);
        MPI_Get(in, 8, MPI_BYTE, 2, 0, 8, MPI_BYTE, window);
        MPI_Win_flush(2, window);
    }
    if (rank != 0)
        begin_scene();
    if (rank != 2)
        is_on_all ? MPI_Win_unlock_all(window) : MPI_Win_unlock(2, window);
}

static void windows(void)
{
    void *base;
    begin_scene();
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_fence(0, window);
    if (rank == 2)
        put(0);
    begin_scene();
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    access_and_exposure(0, LATE_RANK, false);
    access_and_exposure(LATE_RANK, 0, true);
    contend(false, false);
    contend(true, false);
    contend(false, true);
    begin_scene();
    MPI_Win_free(&window);
}

/* ---- Files, on two ---- */

static void files(void)
{
    MPI_File file;
    MPI_Datatype alternate;
    MPI_Type_vector(64, 8, 16, MPI_BYTE, &alternate);
    MPI_Type_commit(&alternate);
    begin_scene();
    CHECK(!MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
    MPI_File_set_view(file, 8 * (MPI_Offset)rank, MPI_BYTE, alternate, "native", MPI_INFO_NULL);
    begin_scene();
    MPI_File_write_all(file, out, 512, MPI_BYTE, MPI_STATUS_IGNORE);
    begin_scene();
    MPI_File_read_at_all_begin(file, 0, in, 512, MPI_BYTE);
    MPI_File_read_at_all_end(file, in, MPI_STATUS_IGNORE);
#ifndef OPEN_MPI /* whose version 4 crashes on this call with ROMIO */
    MPI_Request request;
    begin_scene();
    MPI_File_iwrite_all(file, out, 512, MPI_BYTE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
#endif
    MPI_File_close(&file);
    MPI_Type_free(&alternate);
}

/* ---- Neighbourhoods and intercommunicators, on three ---- */

static void exchange_without_blocking(MPI_Comm comm)
{
    MPI_Request request;
    begin_scene();
    MPI_Ineighbor_allgather(out, 8, MPI_BYTE, in, 8, MPI_BYTE, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void neighbors(void)
{
    MPI_Comm line, graph, ring;
    const int next = (rank + size - 1) % size, previous = (rank + 1) % size, weight = 1;
    MPI_Cart_create(WORLD, 1, &size, (int[]){false}, false, &line);
    MPI_Graph_create(WORLD, 3, (int[]){1, 3, 4}, (int[]){1, 0, 2, 1}, false, &graph);
    MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, &weight, 1, &next, &weight, MPI_INFO_NULL,
                                   false, &ring);
    begin_scene();
    MPI_Neighbor_alltoall(out, 8, MPI_BYTE, in, 8, MPI_BYTE, line);
    begin_scene();
    MPI_Neighbor_allgather(out, 8, MPI_BYTE, in, 8, MPI_BYTE, graph);
    exchange_without_blocking(ring);
}

/* The late rank is alone on its side. */
static void intercommunicator(void)
{
    MPI_Comm side, across;
    const bool is_alone = rank == LATE_RANK;
    MPI_Comm_split(WORLD, is_alone, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, is_alone ? 0 : LATE_RANK, 0, &across);
    begin_scene();
    MPI_Bcast(in, 8, MPI_BYTE, is_alone ? MPI_ROOT : 0, across);
    begin_scene();
    MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM,
               is_alone ? 0
               : rank   ? MPI_PROC_NULL
                        : MPI_ROOT,
               across);
}

/* ---- Persistent collectives, on two ---- */

static void persistent(void)
{
#if MPI_VERSION >= 4
    MPI_Request from_late, to_late, both[2];
    MPI_Bcast_init(in, 8, MPI_BYTE, LATE_RANK, WORLD, MPI_INFO_NULL, &from_late);
    MPI_Bcast_init(in + 8, 8, MPI_BYTE, 0, WORLD, MPI_INFO_NULL, &to_late);
    MPI_Allreduce_init(out, in + 16, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &both[0]);
    begin_scene();
    MPI_Start(&both[0]);
    MPI_Wait(&both[0], MPI_STATUS_IGNORE);

    /* The two ranks start these in opposite orders. */
    both[0] = rank == LATE_RANK ? to_late : from_late;
    both[1] = rank == LATE_RANK ? from_late : to_late;
    MPI_Start(&both[0]);
    begin_scene();
    MPI_Start(&both[1]);
    MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
#endif
}

RUN_CASES(MPI_THREAD_SINGLE, CASE(windows), CASE(files), CASE(neighbors), CASE(intercommunicator),
          CASE(persistent))
