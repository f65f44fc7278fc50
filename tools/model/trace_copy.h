/* Taking a process's trace along to another run directory. */
#pragma once

#include "format/profile.h"

/* Does nothing if the process has none, or its file is gone. */
bool copy_trace(const struct profile_process *process, const char *from_run, const char *to_run,
                struct error *error);
