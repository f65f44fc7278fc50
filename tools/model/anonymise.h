/* A copy of a run with the same numbers, and no user, host, path or job identity. The names of
 * regions and functions stay. */
#pragma once

#include "model/run.h"

/* `target` must not exist. It appears whole or not at all. */
bool run_anonymise(struct run *run, const char *target, struct error *error);
