/* Communicators in a trace. Their members agree on an identity for each without a message: all have
 * made it from the same parent, as the same one in turn, and see the same group. */
#pragma once

#include "format/trace.h"
#include "mpi/call.h"

/* Its number in the trace; it is defined there if this is the first that is heard of it. Only for a
 * handle that a successful call has used. */
uint32_t traced_communicator(struct thread *thread, handle_t comm);
/* After a call that has a newcomm. Returns the communicator over which that was collective. */
handle_t trace_new_communicator(const struct call *call);
void trace_forget_communicator(handle_t comm);

/* Tells the trace, once, of this process's neighbours in a communicator that has a topology. */
void trace_neighbors(struct thread *thread, handle_t comm);
/* After a call that made a persistent collective. Returns the communicator that stands for it. */
uint32_t trace_new_persistent(const struct call *call);

/* A window or a file. */
struct traced_object {
    uint32_t communicator; /* that stands for it */
    bool is_known;
    /* Of a window's open epochs */
    int locks;
    struct partners {
        struct scratch ranks; /* in the world, as int32_t */
        int count;
    } origins, targets;
};

/* After the call that made it over its comm. NULL if the trace does not follow it. */
struct traced_object *trace_new_object(const struct call *call, enum purpose purpose,
                                       handle_t handle);
struct traced_object *traced_object(enum purpose purpose, handle_t handle);
