/* The synchronisation of windows as OTF2's RMA records. */
#include "formats/otf2/writer.h"

#ifdef OTF2_SONAME

#define FULL_SYNC (OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY)
#define ONLY_LOCK 0

static void end_collective(const struct pen *pen, const char *function, OTF2_RmaWinRef window)
{
    OTF2_CollectiveOp kind = OTF2_COLLECTIVE_OP_BARRIER;
    if (text_equal(function, "MPI_Win_free")) {
        kind = OTF2_COLLECTIVE_OP_DESTROY_HANDLE;
        otf2.OTF2_EvtWriter_RmaWinDestroy(pen->events, NULL, pen->time, window);
    } else if (!text_equal(function, "MPI_Win_fence")) {
        kind = OTF2_COLLECTIVE_OP_CREATE_HANDLE;
        otf2.OTF2_EvtWriter_RmaWinCreate(pen->events, NULL, pen->time, window);
    }
    otf2.OTF2_EvtWriter_RmaCollectiveEnd(pen->events, NULL, pen->time, kind, FULL_SYNC, window,
                                         OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
}

/* The call has an operation for each member of the epoch's group. */
static void write_group_sync(const struct pen *pen, const struct step *step, int32_t epoch_step,
                             OTF2_RmaWinRef window)
{
    const int64_t ranks = pen->writer->traces->ranks;
    AUTO_FREE uint64_t *members = allocate(step->event->operations.count, sizeof *members);
    int64_t count = 0;
    FOR_EACH (operation, step->event->operations)
        if (operation->kind == OPERATION_EPOCH && operation->peer >= 0 && operation->peer < ranks &&
            count < ranks)
            members[count++] = (uint64_t)operation->peer;
    otf2.OTF2_EvtWriter_RmaGroupSync(pen->events, NULL, pen->time,
                                     epoch_step >= EPOCH_COMPLETE ? FULL_SYNC
                                                                  : OTF2_RMA_SYNC_LEVEL_NONE,
                                     window, otf2_group(pen->writer, members, (size_t)count));
}

static void write_epoch_step(const struct pen *pen, const struct step *step,
                             const struct trace_operation *operation, OTF2_RmaWinRef window)
{
    const uint32_t target = operation->peer < 0 ? OTF2_UNDEFINED_UINT32 : (uint32_t)operation->peer;
    const bool is_exclusive = operation->tag == EPOCH_LOCK_EXCLUSIVE;
    if (step->kind == STEP_CALL_BEGINS) {
        if (is_exclusive || operation->tag == EPOCH_LOCK_SHARED)
            otf2.OTF2_EvtWriter_RmaRequestLock(
                pen->events, NULL, pen->time, window, target, ONLY_LOCK,
                is_exclusive ? OTF2_LOCK_EXCLUSIVE : OTF2_LOCK_SHARED);
    } else if (operation->tag == EPOCH_UNLOCK) {
        otf2.OTF2_EvtWriter_RmaReleaseLock(pen->events, NULL, pen->time, window, target, ONLY_LOCK);
    } else if (operation->tag <= EPOCH_WAIT) {
        write_group_sync(pen, step, operation->tag, window);
    }
}

void otf2_write_window_records(const struct pen *pen, const struct step *step)
{
    /* A call is on one window, and its last operation says which. */
    const size_t count = step->event->operations.count;
    const struct trace_operation *last = count ? &step->event->operations.items[count - 1] : NULL;
    if (!last || (last->kind != OPERATION_COLLECTIVE && last->kind != OPERATION_EPOCH))
        return;
    const OTF2_RmaWinRef window =
        pen->writer->windows[pen->process->communicators[last->communicator]];
    if (window == OTF2_UNDEFINED_RMA_WIN)
        return;
    if (last->kind == OPERATION_EPOCH)
        write_epoch_step(pen, step, last, window);
    else if (step->kind == STEP_CALL_BEGINS)
        otf2.OTF2_EvtWriter_RmaCollectiveBegin(pen->events, NULL, pen->time);
    else
        end_collective(pen, region_at(pen->writer->traces, step->path)->name, window);
}

#endif
