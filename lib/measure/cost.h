/* What one call of a region costs in this process, on this machine, with these settings. */
#pragma once

#include "measure/thread.h"

/* The first call times empty calls of a node that is in no tree, and puts their cost in the image.
 * It takes some tens of microseconds. Set-up work, on the thread itself, once it has its counters.
 */
void cost_measure_once(struct thread_state *thread);
