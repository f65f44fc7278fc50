/* The world model and the sessions. Peers are named by a group of the world, which belongs to one
 * of them and must be freed before that one ends: MPICH can be told to fail a session that is in
 * use. */
#pragma once

#include "mpi/call.h"

/* After the call that starts one. True if the world's group is now its own, which `world` gets. */
bool instance_begun(const struct call *call, MPI_Group *world);
/* Before the call that ends one. */
void instance_ending(const struct call *call);
