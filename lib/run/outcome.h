/* How each rank ended, and from that, how the run did. */
#pragma once

#include "format/image_file.h"

struct fate {
    int64_t rank;
    enum job_status status;
    enum ending ending;
    enum mpi_state mpi;
    int64_t code;
    /* It ended between these times since the epoch. They are equal if it gave notice. */
    int64_t last_seen_ns, gone_by_ns;
};

typedef ARRAY(struct fate) fates_t;

struct fate fate_of(const struct profile_process *process, enum liveness liveness);
/* Whether it made calls that were not saved, and that no later copy will bring. */
bool has_lost_calls(const struct profile_process *process, enum liveness liveness);
/* What follows "rank 3 ": "exited with status 1 without calling MPI_Finalize". */
char *fate_text(const struct fate *fate);
/* "signal 11 (SIGSEGV)". */
char *signal_text(int64_t number);

struct outcome {
    enum job_status status;
    const struct fate *first; /* the rank that failed first, if that is known */
};

struct outcome outcome_of(const fates_t *fates);
