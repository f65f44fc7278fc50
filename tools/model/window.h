/* The window is the part of a rank's life that is judged: from the end of MPI_Init to the start of
 * MPI_Finalize, or all of it without MPI, less its pauses. */
#pragma once

#include "model/paths.h"

/* In ticks. */
struct window {
    uint64_t span, paused; /* the pauses are those within the span */
    bool is_mpi;
};

/* `first` is the time of the process's first thread. */
struct window window_of(const struct profile_process *process, const struct thread_time *first);

/* Sets `in_window` of each path. On the first thread, these add up to the window. */
void clip_to_window(struct call_paths *paths, const struct profile *profile);
