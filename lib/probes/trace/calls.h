/* What the MPI wrappers need to trace a call, on a thread that has a trace. Private, like core.h.
 * The first four come in this order. */
#pragma once

#include "format/trace.h"
#include "measure/core.h"

/* In place of perigee_core_enter(). A poll is written only once it is known what it found. */
EXPORTED void perigee_core_trace_enter_call(struct thread *thread, struct node *node, bool is_poll);
/* In place of perigee_core_leave(). */
EXPORTED uint64_t perigee_core_trace_leave_call(struct thread *thread, struct node *node);
/* Whether the trace holds the call, and so takes its operations. A poll that `was_idle` is folded
 * into its run. */
EXPORTED bool perigee_core_trace_keep_call(struct thread *thread, struct node *node, uint64_t ticks,
                                           bool was_idle);
EXPORTED void perigee_core_trace_operation(struct thread *thread,
                                           const struct trace_operation *operation);
EXPORTED void perigee_core_trace_end_call(struct thread *thread);

EXPORTED void perigee_core_trace_define(struct thread *thread, enum trace_definition kind,
                                        int64_t first, int64_t second, int64_t third);
/* Before MPI_Abort. */
EXPORTED void perigee_core_trace_save(struct thread *thread);
/* Whether the launcher says that the job has several nodes, and their clocks are to be compared.
 * All ranks give the same answer. */
EXPORTED bool perigee_core_trace_spans_nodes(void);
