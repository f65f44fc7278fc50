/* Putting all processes on one clock: by what they measured, and then by their messages. */
#pragma once

#include "trace/traced_run.h"

typedef ARRAY(enum clock_kind) clock_kinds_t;

/* Takes each process's kind of clock, and its own length of a tick. Sets all that the run and its
 * processes have of time. */
void align_clocks(struct traced_run *traces, const clock_kinds_t *kinds);
