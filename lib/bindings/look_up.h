/* From what a program passes to a region, with a warning for each misuse. */
#pragma once

#include "measure/regions.h"
#include "measure/thread.h"

/* The region's number, made if need be. REGION_NONE if `name` is NULL or empty, and REGION_OTHER
 * past the memory limit. `group` may be NULL. */
uint32_t look_up(struct thread_state *thread, const char *name, const char *group);
/* The same, and makes it a phase. */
uint32_t look_up_phase(struct thread_state *thread, const char *name, const char *group);

/* `complaint` is such as "a region has no name". */
void warn_of_misuse(struct thread_state *thread, const char *complaint);
