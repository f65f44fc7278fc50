/* Counters, for each thread on its own. The call tree's use of them is in measure/hot_probes.h. */
#pragma once

#include <stdint.h>

/* The name of the counter with this place in the process's list; NULL past the last. */
const char *counter_name(uint32_t number);
