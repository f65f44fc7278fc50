/* A process as it was at one of its snapshots. */
#pragma once

#include "format/profile.h"

/* A view that borrows from `profile`, and has the same rows in `nodes` and `events`: those that had
 * not happened yet have no calls, or no count. It has no messages, snapshots or timeline, and its
 * nodes no extremes. */
struct profile snapshot_view(const struct profile *profile, size_t snapshot);
void snapshot_view_free(struct profile *view);
