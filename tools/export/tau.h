/* A run in TAU's two formats. With `is_by_phase`, rows "phase => timer" replace the call paths. */
#pragma once

#include "model/run.h"

#include <stdio.h>

/* Text profiles, in a folder that is new or empty. After a failure it is as it was. */
bool export_tau_profiles(struct run *run, const char *folder, bool is_by_phase,
                         struct error *error);
/* Snapshot XML: each named snapshot, and then the final state. */
bool export_tau_xml(struct run *run, FILE *out, bool is_by_phase, struct error *error);
