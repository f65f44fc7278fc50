/* A call that has returned, on its way into the trace. */
#pragma once

#include "mpi/call.h"
#include "mpi/traced_omissions.h"
#include "probes/trace/calls.h"

struct traced {
    const struct call *call;
    int error;
    bool is_kept; /* in the trace; else what it did is only counted */
};

static inline void record(const struct traced *traced, struct trace_operation operation)
{
    if (!traced->is_kept) {
        omission_add(&operation);
        return;
    }
    operation.omitted = omissions_take(&operation);
    perigee_core_trace_operation(traced->call->thread, &operation);
}

/* One without a root or bytes. */
static inline struct trace_operation collective_on(uint32_t communicator)
{
    return (struct trace_operation){
        .kind = OPERATION_COLLECTIVE, .communicator = communicator, .peer = PEER_NONE};
}
