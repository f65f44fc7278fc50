/* Folded stacks, for flame-graph tools: "outer;inner 123", summed over ranks and threads. */
#pragma once

#include "model/run.h"

#include <stdio.h>

/* `metric` is time, calls, bytes_sent, bytes_received, samples or a counter. Samples are in
 * microseconds of CPU time, with their stacks under the regions. No `ranks` stands for all. */
bool export_folded(struct run *run, FILE *out, const char *metric, const rank_set_t *ranks,
                   struct error *error);
