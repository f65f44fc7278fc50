/* What only the scheduler's own commands can tell. */
#pragma once

#include "metadata/terms.h"

/* Slurm's version, the job's time limit, and the other jobs in the queue. Nothing outside a job. */
void collect_queue(terms_t *terms);
