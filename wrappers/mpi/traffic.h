/* The bytes of calls that have no single peer: collectives, one-sided calls and writes to files.
 * docs/mpi.md has the conventions. Only the arguments that MPI itself uses are read. */
#pragma once

#include "mpi/credit.h"
#include "mpi/types.h"

ALWAYS_INLINE uint64_t bytes_of(const struct call *call, enum role count, enum role type)
{
    int64_t elements = count_of(call, count);
    return elements > 0 ? bytes_in(elements, type_of(call, type)) : 0;
}

struct traffic traffic_slowly(const struct call *call);

/* After a successful call. */
ALWAYS_INLINE struct traffic traffic_of(const struct call *call)
{
    if (call->function->kind != KIND_ALLREDUCE)
        return traffic_slowly(COPY_OF(call));
    uint64_t bytes = bytes_of(call, ARG_count, ARG_datatype);
    return (struct traffic){bytes, bytes};
}
