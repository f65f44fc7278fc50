/* What the kernel knows of each thread and of the process: CPU time, waits for a CPU, switches,
 * faults, and peak memory. It is read from /proc, off the hot path, and without malloc. */
#pragma once

#include "measure/thread.h"

/* Set-up work, on the thread itself or, for the first, on any. */
void usage_start(struct thread_state *thread, pid_t id);
/* The last reading of a thread that is ending. Set-up work. */
void usage_stop(struct thread_state *thread);
/* Reads every thread that is running, and the time of the children that have ended. */
void usage_update(void);
/* For how long the first thread has been ready to run, but without a CPU, since the loading. */
uint64_t usage_first_delay_ns(void);

/* The resident size of the process, or 0 if it cannot be read. */
uint64_t usage_resident_kib(void);
