/* The calls that start, end and pause things. */
#pragma once

#include "mpi/call.h"

void before_lifecycle(const struct call *call);
void after_lifecycle(const struct call *call);

/* Whether the wrappers have seen MPI start, or have said why they cannot measure it. */
extern bool is_mpi_accounted_for;
