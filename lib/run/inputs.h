/* The inputs that --io finds: files that some process of a run read, and none wrote. */
#pragma once

#include "format/profile.h"
#include "metadata/record.h"
#include "support/index.h"

/* All zeros is empty. */
struct run_inputs {
    ARRAY(struct profile_file) files;
    struct index paths;
};

void run_inputs_add(struct run_inputs *inputs, const struct profile *profile);
/* Appends their paths to the record's list, for collect_files() to check and describe. */
void run_inputs_list(const struct run_inputs *inputs, struct record *record);
void run_inputs_free(struct run_inputs *inputs);
