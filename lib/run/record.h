/* Assembling a run's record from what each of its processes knew. */
#pragma once

#include "metadata/record.h"
#include "run/outcome.h"

struct assembly;

struct assembly *assembly_start(const char *run);
/* Takes each rank's process in ascending order, and any extra ones after them. */
void assembly_add(struct assembly *assembly, const struct profile *profile, bool is_extra,
                  enum liveness liveness);
/* Frees the assembly. The record includes what the command and the user added to the run. */
struct record assembly_finish(struct assembly *assembly);

void overlay_added_terms(const char *run, enum origin origin, struct record *record);

/* All of the above, for every process in the directory that can be read. */
struct record run_assemble(const char *run);
