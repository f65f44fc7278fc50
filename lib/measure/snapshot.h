/* Snapshots: named copies of what all threads have measured, kept in the live image. */
#pragma once

#include "measure/thread.h"

void snapshot_take(struct thread_state *thread, const char *name);
