#include "mpi/traced_epochs.h"

#include "mpi/peers.h"
#include "mpi/traced_communicators.h"

static void record_step(const struct traced *traced, const struct traced_object *window,
                        enum epoch_step step, int32_t peer)
{
    record(traced, (struct trace_operation){.kind = OPERATION_EPOCH,
                                            .communicator = window->communicator,
                                            .peer = peer,
                                            .tag = (int32_t)step});
}

/* ---- Post, start, complete and wait ---- */

static void record_partners(const struct traced *traced, const struct traced_object *window,
                            enum epoch_step step, const struct partners *partners)
{
    for (int i = 0; i < partners->count; i++)
        record_step(traced, window, step, ((const int32_t *)partners->ranks.bytes)[i]);
}

/* The call that ends the epoch does not name the group, and the program may free it meanwhile. */
static void open_epoch(const struct traced *traced, const struct traced_object *window,
                       enum epoch_step step, struct partners *partners)
{
    const MPI_Group group = (MPI_Group)HANDLE(Group, traced->call, ARG_group);
    int size = 0;
    mpi.Group_size(group, &size);
    int32_t *ranks = scratch_reserve(&partners->ranks, (size_t)size * sizeof *ranks);
    partners->count = ranks ? size : 0;
    for (int i = 0; i < partners->count; i++)
        ranks[i] = (int32_t)world_rank_in(group, i);
    record_partners(traced, window, step, partners);
}

static void close_epoch(const struct traced *traced, const struct traced_object *window,
                        enum epoch_step step, struct partners *partners)
{
    record_partners(traced, window, step, partners);
    partners->count = 0;
}

/* ---- Locks and accesses ---- */

static void record_at_target(const struct traced *traced, const struct traced_object *window,
                             enum epoch_step step)
{
    const struct call *call = traced->call;
    if (!has(call, ARG_target_rank))
        record_step(traced, window, step, PEER_ANY);
    else if (int_of(call, ARG_target_rank) >= 0)
        record_step(traced, window, step, int_of(call, ARG_target_rank));
}

static void lock(const struct traced *traced, struct traced_object *window)
{
    const struct call *call = traced->call;
    bool is_exclusive =
        has(call, ARG_lock_type) && int_of(call, ARG_lock_type) == MPI_LOCK_EXCLUSIVE;
    __atomic_add_fetch(&window->locks, 1, __ATOMIC_RELAXED);
    record_at_target(traced, window, is_exclusive ? EPOCH_LOCK_EXCLUSIVE : EPOCH_LOCK_SHARED);
}

static void unlock(const struct traced *traced, struct traced_object *window)
{
    __atomic_sub_fetch(&window->locks, 1, __ATOMIC_RELAXED);
    record_at_target(traced, window, EPOCH_UNLOCK);
}

void trace_window_access(const struct traced *traced)
{
    const struct traced_object *window =
        traced_object(PURPOSE_WINDOW, HANDLE(Win, traced->call, ARG_win));
    /* Between fences it has nobody to wait for. */
    if (window && (LOAD(window->locks) || window->targets.count))
        record_at_target(traced, window, EPOCH_ACCESS);
}

/* ---- All ---- */

void trace_window_call(const struct traced *traced)
{
    const struct call *call = traced->call;
    const char *verb = call->function->name + strlen("MPI_Win_");
    struct traced_object *window =
        has(call, ARG_comm)
            ? trace_new_object(call, PURPOSE_WINDOW, HANDLE_AT(Win, call, ARG_win, 0))
            : traced_object(PURPOSE_WINDOW, HANDLE(Win, call, ARG_win));
    if (!window)
        return;
    if (text_starts_with(verb, "flush"))
        record_at_target(traced, window, EPOCH_ACCESS);
    else if (text_starts_with(verb, "lock"))
        lock(traced, window);
    else if (text_starts_with(verb, "unlock"))
        unlock(traced, window);
    else if (strcmp(verb, "post") == 0)
        open_epoch(traced, window, EPOCH_POST, &window->origins);
    else if (strcmp(verb, "start") == 0)
        open_epoch(traced, window, EPOCH_START, &window->targets);
    else if (strcmp(verb, "complete") == 0)
        close_epoch(traced, window, EPOCH_COMPLETE, &window->targets);
    else if (strcmp(verb, "wait") == 0 || strcmp(verb, "test") == 0)
        close_epoch(traced, window, EPOCH_WAIT, &window->origins);
    else
        record(traced, collective_on(window->communicator));
}
