/* When a trace is on: inside a region, within a window of time, and outside pauses. */
#pragma once

#include "measure/thread.h"

/* Set-up work. */
void trace_limits_read(void);
/* Whether the answer of trace_is_wanted() may change from one event to the next. */
bool trace_has_limits(void);
bool trace_is_limited_to(const char *region_name);
/* For a node of that region. All threads are traced while any is inside it. */
void trace_limits_count(int entries);
bool trace_is_wanted(uint64_t tick);
/* Set-up work, at the end. */
void trace_limits_warn(void);
