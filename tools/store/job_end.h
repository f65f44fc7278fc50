/* perigee run --db. */
#pragma once

#include "support/compiler.h"

/* Stores a run that has ended, and says how that went: a failure is not the job's. With
 * `is_one_of_many`, other ranks may do the same, and a run that lacks ranks is left out. */
void store_at_job_end(const char *location, const char *path, bool is_one_of_many);
