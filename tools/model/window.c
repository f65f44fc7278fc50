#include "model/window.h"

struct window window_of(const struct profile_process *process, const struct thread_time *first)
{
    const uint64_t end = process->mpi_to ? process->mpi_to : process->ticks;
    const bool is_mpi = process->mpi >= MPI_STATE_RUNNING && end > process->mpi_from;
    return (struct window){.span = is_mpi ? end - process->mpi_from
                                          : first->whole - first->starting_and_ending,
                           .paused = EXCESS(process->paused, is_mpi ? process->paused_outside : 0),
                           .is_mpi = is_mpi};
}

static uint64_t inclusive_in_window(const struct call_path *path, const struct profile *profile,
                                    struct window window)
{
    const struct profile_node *node = &path->node;
    if (node->parent >= 0)
        return starts_or_ends_mpi(path->region) ? 0 : EXCESS(node->ticks, node->outside);
    if (node->thread == 0)
        return window.span;
    if (!window.is_mpi)
        return node->ticks;
    const uint64_t start = profile->threads.items[node->thread].start;
    const uint64_t from = profile->process.mpi_from;
    return EXCESS(LESSER(start + node->ticks, from + window.span), GREATER(start, from));
}

static bool other_threads_record_outside(const struct call_paths *paths)
{
    FOR_EACH (path, paths->paths)
        if (path->node.thread && path->node.outside)
            return true;
    return false;
}

/* In older profiles only the first thread has its time outside the window. A team's other threads
 * were in a parallel region when it was, so they follow its share of that region. */
static void clip_teams(struct call_paths *paths, const struct profile *profile)
{
    AUTO_FREE struct {
        double ticks, outside;
    } *on_first_thread = allocate(profile->regions.count, sizeof *on_first_thread);
    AUTO_FREE double *shares_outside = allocate(paths->paths.count, sizeof *shares_outside);
    FOR_EACH (path, paths->paths) {
        const size_t region = path->node.region;
        if (path->node.thread == 0) {
            on_first_thread[region].ticks += (double)path->node.ticks;
            on_first_thread[region].outside += (double)path->node.outside;
        } else if (path->node.parent >= 0) {
            double *share = &shares_outside[path - paths->paths.items];
            *share = shares_outside[path->node.parent];
            if (path->region->kind == REGION_KIND_OPENMP && on_first_thread[region].ticks > 0)
                *share = on_first_thread[region].outside / on_first_thread[region].ticks;
            path->in_window = EXCESS(path->in_window, (uint64_t)(*share * (double)path->exclusive));
        }
    }
}

static bool may_hold_pauses(const struct call_path *path)
{
    return path->node.thread == 0 && path->region->kind != REGION_KIND_MPI;
}

/* A pause's time is in whichever region was open, and a profile does not say which. It is taken
 * from the outermost one that is long enough and is not OpenMP's; failing that, from the outermost
 * ones in turn. */
static void take_off_pauses(struct call_paths *paths, uint64_t paused)
{
    FOR_EACH (path, paths->paths) {
        const enum region_kind kind = path->region->kind;
        if (may_hold_pauses(path) && path->in_window >= paused && kind != REGION_KIND_OPENMP &&
            kind != REGION_KIND_OPENMP_WAIT) {
            path->in_window -= paused;
            return;
        }
    }
    FOR_EACH (path, paths->paths) {
        const uint64_t taken = may_hold_pauses(path) ? LESSER(path->in_window, paused) : 0;
        path->in_window -= taken;
        paused -= taken;
    }
}

void clip_to_window(struct call_paths *paths, const struct profile *profile)
{
    if (!profile->threads.count)
        return;
    AUTO_FREE struct thread_time *times = thread_times(profile);
    const struct window window = window_of(&profile->process, times);
    FOR_EACH (path, paths->paths) {
        const uint64_t inclusive = path->in_window = inclusive_in_window(path, profile, window);
        struct call_path *parent =
            path->node.parent < 0 ? NULL : &paths->paths.items[path->node.parent];
        if (parent)
            parent->in_window = EXCESS(parent->in_window, inclusive);
    }
    FOR_EACH (path, paths->paths)
        path->in_window = LESSER(path->in_window, path->exclusive);
    if (profile->threads.count > 1 && !other_threads_record_outside(paths))
        clip_teams(paths, profile);
    take_off_pauses(paths, window.paused);
}
