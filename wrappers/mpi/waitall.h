/* Open MPI's MPI_Waitall treats a failed request differently when it is given statuses. Up to 5.0.9
 * it overlooks the error of a persistent one only then; from 5.0.10 it overlooks any error only
 * without them. Where that could matter, the call is made as the program made it, and the statuses
 * are taken from the requests themselves. */
#pragma once

#include "mpi/completion.h"

ALWAYS_INLINE bool may_mind_statuses(const struct call *call)
{
    /* The Fortran bindings always ask for statuses. */
    return IS_OPEN_MPI && is_waitall(call) && !is_fortran(call) &&
           UNLIKELY(LOAD(mpi.waitall_needs_care));
}

typedef int waitall_t(int count, MPI_Request *requests, MPI_Status *statuses);

/* Stands for `real`, and fills the statuses even if they were lent. */
int waitall_carefully(waitall_t *real, int count, MPI_Request *requests, MPI_Status *statuses,
                      const struct completion *completion);
/* Brings the program's handles up to date, since its error handler may look at them or leave. */
void waitall_return_handles(void);
