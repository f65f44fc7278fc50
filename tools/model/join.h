/* One run from the directories that the ranks of a job wrote on different hosts. */
#pragma once

#include "support/error.h"

/* Copies the processes of `other` into `run`; nothing if they cannot be of one job. */
bool run_join(const char *run, const char *other, struct error *error);
