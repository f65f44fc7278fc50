/* A process reduced to the calls of one region. */
#pragma once

#include "format/profile.h"

/* For a view that owns its threads, nodes, counts, events and usage. Each thread's root then holds
 * just the outermost calls of the region, wherever they were made. If the first thread made none,
 * the view is left with no threads. */
void focus_on(struct profile *view, const char *name);
