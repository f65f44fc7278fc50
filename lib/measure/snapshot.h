/* Snapshots: named copies of what all threads have measured, kept in the live image. */
#pragma once

#include "measure/thread.h"

void snapshot_take(struct thread_state *thread, const char *name);
/* For the start and the end of MPI, so that regions' time outside them is known. Set-up work. */
void snapshot_mark_edge(void);
