/* What a trace must remember of a request, from the call that begins it to the one that ends it.
 * MPI may give one handle to many sends that are complete already, so each handle has a queue. */
#pragma once

#include "format/trace.h"
#include "mpi/library.h"

struct traced_request {
    struct trace_operation begun; /* its `request` is 0 if the trace left that call out */
    bool has_no_status;           /* so what was asked for stands for what came */
    bool is_cancelled;            /* or at least, the program has asked for that */
    bool reads_file;              /* so its bytes are recorded at its end */
    struct traced_request *next;
};

/* A number for a new request in the trace. */
uint64_t request_serial(void);
/* NULL if there is no memory, or if it is not a receive and very many are open. */
struct traced_request *request_add(handle_t handle, const struct trace_operation *begun);
/* The oldest with this handle, or NULL. It must be put back, given another handle, or ended. */
struct traced_request *request_take(handle_t handle);
void request_put_back(handle_t handle, struct traced_request *request);
void request_note_cancellation(handle_t handle);
void request_end(struct traced_request *request);
/* Ends one of which the trace has the beginning, but not the end. */
void request_abandon(struct traced_request *request);
/* The number of such a one, once; 0 if there is none. */
uint64_t request_next_abandoned(void);

/* What each start of a persistent request begins. NULL takes that away. */
void request_set_plan(handle_t handle, const struct trace_operation *plan);
const struct trace_operation *request_plan(handle_t handle);
