/* How each non-blocking receive ends, known when it is posted. MPI matches receives in the order of
 * their posting, but a trace tells which message a wildcard took, or that a receive was cancelled,
 * only where it completes. So a process's trace is read ahead, once, if it has such receives. */
#pragma once

#include "trace/traced_run.h"

struct receive_outcome {
    enum {
        RECEIVE_UNKNOWN, /* its end is not in the trace */
        RECEIVE_MATCHED,
        RECEIVE_CANCELLED,
    } kind;
    int32_t peer, tag; /* of the message, as in its OPERATION_RECEIVE */
};

/* `number` is that of the process. */
struct receive_outcome receive_outcome_of(struct traced_run *traces, uint32_t number,
                                          uint64_t request);
