/* Communicators in a trace. Their members agree on an identity for each without a message: all have
 * made it from the same parent, as the same one in turn, and see the same group. */
#pragma once

#include "mpi/call.h"

/* Its number in the trace; it is defined there if this is the first that is heard of it. Only for a
 * handle that a successful call has used. */
uint32_t traced_communicator(struct thread *thread, handle_t comm);
/* After a call that has a newcomm. Returns the communicator over which that was collective. */
handle_t trace_new_communicator(const struct call *call);
void trace_forget_communicator(handle_t comm);
