/* Reads from files, whose bytes go to the call that ends them. Each is for a call that succeeded.
 */
#pragma once

#include "mpi/call.h"

/* For a call with a status: a blocking read, or the end of a split one. */
uint64_t bytes_read(const struct call *call);
void after_read(const struct call *call);
void after_split_read_begins(const struct call *call);
