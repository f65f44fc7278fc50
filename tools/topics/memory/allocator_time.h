/* Time in the allocator, which both --sample and --memory estimate. */
#pragma once

#include "analysis/topic.h"

/* Takes an estimate for each node of the whole profile, and leaves of each what the audit judges:
 * what is selected, is not in MPI, and cannot have lain outside the window. Neither estimate says
 * when it was taken. Gives the sum for the thread that has most. */
double keep_judged_allocator_time(const struct topic_rank *rank, double *seconds);
