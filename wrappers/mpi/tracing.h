/* What a traced call did: its messages, requests and collectives. No hot wrapper comes here. */
#pragma once

#include "mpi/completion.h"
#include "probes/trace/calls.h"

ALWAYS_INLINE bool is_poll(const struct call *call)
{
    return has(call, ARG_flag) || (has(call, ARG_outcount) && call->function->name[4] == 'T');
}

/* `completion` is that of a call of KIND_COMPLETE; the others keep one request or handle in it. */
void trace_before(const struct call *call, struct completion *completion);
void trace_after(const struct call *call, struct completion *completion, int error);
