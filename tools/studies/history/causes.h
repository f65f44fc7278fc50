/* The regions behind a lasting change. */
#pragma once

#include "studies/history/history.h"

/* Finds none if a side has no profiles; for memory, if it did not measure allocations. */
void find_causes(const struct series *series, struct store *store, struct change *change);
