/* Taking a process's trace along to another run directory. */
#pragma once

#include "format/profile.h"

/* Does nothing if the process has none, or its file is gone. */
bool copy_trace(const struct profile_process *process, const char *from_run, const char *to_run,
                struct error *error);
/* Writes the trace at `from` anew under another id, from the blocks that this release knows, which
 * hold numbers only. What cannot be read is left out and added to `problems`. */
bool copy_known_trace(const char *from, const char *to_run, uint64_t id, strings_t *problems,
                      struct error *error);
