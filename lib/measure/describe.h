/* Puts terms for the record into the live image, so that a crash keeps them. All is set-up work. */
#pragma once

#include "measure/core.h"
#include "measure/placement.h"

void describe_start(const strings_t *arguments, const char *directory,
                    const struct placement *placement);
/* One of several ranks describes its node. A passive process must not ask before its end: it may
 * be a wrapper, whose image is dropped. */
void describe_node_if_first(const struct placement *placement);
/* For a process that made no call, and so leaves its image to perigee run. */
void describe_passive_end(const struct placement *placement);
/* MPI_Init loads libraries, and may bind the process. */
void describe_mpi(const struct mpi_description *mpi);
void describe_counters(const char *source);
void describe_probes(const strings_t *names);

enum overwriting {
    LAST_VALUE_WINS,
    FIRST_VALUE_WINS,
};

/* Setting a key again takes no more memory, unless the value is longer than ever. */
void describe_user_term(const char *key, const char *value, enum term_type type,
                        enum overwriting overwriting);
