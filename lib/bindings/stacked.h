/* Regions for interfaces whose ends name nothing, and so end whatever began last. */
#pragma once

#include "support/compiler.h"

/* As perigee_enter. A region that the filter excludes keeps its place, for the end to find. */
void stacked_begin(uint32_t region);
/* Ends the innermost region. False if this thread is not recorded. */
bool stacked_end(void);
