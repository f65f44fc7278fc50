/* Messages are matched by counting. So what a trace leaves out, because it is off or paused, is
 * counted here, and told with the next operation of its kind that the trace holds. */
#pragma once

#include "format/trace.h"

void omission_add(const struct trace_operation *operation);
/* The value for its `omitted`. */
uint64_t omissions_take(const struct trace_operation *operation);
