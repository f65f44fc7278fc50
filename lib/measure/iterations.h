/* Keeping the iterations of a region apart, in memory that grows with their logarithm. */
#pragma once

#include "measure/regions.h"
#include "measure/thread.h"

/* As node_for(). The node's range of iterations then includes this one. */
struct node *iteration_node(struct thread_state *thread, struct region *region, int64_t iteration);
