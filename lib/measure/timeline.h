/* The timeline: how the process changes over time, as the helper sees it in the call trees.
 *
 * It costs the program's threads nothing. When its intervals are used up, each pair becomes one, so
 * its size is the same for a minute and for a month. Only the helper calls these. */
#pragma once

#include "support/compiler.h"

/* Before the helper starts. The first intervals are this long. */
void timeline_prepare(int64_t heartbeat_ns);
/* At each heartbeat. */
void timeline_advance(void);
/* Extends it to the end of the process. */
void timeline_close(void);
