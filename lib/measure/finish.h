/* The clean end of a process: its profile, and the run's record if it is the last. */
#pragma once

#include "measure/placement.h"

struct thread_state;

struct finish {
    const struct placement *placement;
    const struct thread_state *exiting; /* the thread that called exit, if it is recorded */
    bool may_lock;                      /* false if exit interrupted the recorder itself */
};

void finish_process(const struct finish *finish);
