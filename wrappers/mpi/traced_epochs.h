/* What a trace holds of the calls on a window, besides their bytes. */
#pragma once

#include "mpi/traced_call.h"

/* For a call of KIND_WINDOW that has succeeded, other than MPI_Win_free. */
void trace_window_call(const struct traced *traced);
/* For a put, a get or their like. */
void trace_window_access(const struct traced *traced);
