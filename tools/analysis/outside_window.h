/* What of a call path lies before MPI_Init or after MPI_Finalize. Only a rank's first thread knows
 * that exactly; for the others, it is the most that their lives allow. */
#pragma once

#include "format/profile.h"

struct outside_window {
    double inclusive, exclusive; /* seconds */
};

/* One for each node, which the caller frees. A focus is its own window, and has nothing outside. */
struct outside_window *outside_window_of(const struct profile *profile, bool is_focused);
