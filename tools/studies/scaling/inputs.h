/* What problem each run of a study solved, as far as its record tells. */
#pragma once

#include "studies/scaling/runs.h"

/* Runs of one size count as repeats only if they had one input, or took the same time. Otherwise
 * the input with the most sizes is kept, and the rest are left out with a warning; it fails if no
 * input has two sizes. The runs must be in order of size. */
bool keep_one_input(struct study_runs *runs, struct error *error);

/* What grows in step with the runs' size, as a clause; NULL if nothing does. */
char *growing_input(const struct study_runs *runs);
