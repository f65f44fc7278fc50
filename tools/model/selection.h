/* The part of a run that is asked for: one rank, one thread, one moment, one region. Each profile
 * is reduced to it before it is analysed, so no analysis need know. */
#pragma once

#include "format/profile.h"

#define SELECT_ALL (-1)
/* In place of a snapshot's position: */
#define AT_THE_END SIZE_MAX
#define NO_SUCH_SNAPSHOT (SIZE_MAX - 1)

struct selection {
    int64_t rank, thread; /* or SELECT_ALL */
    const char *snapshot; /* "name" for the last of that name, "name#2" for the second; or NULL */
    bool compensates;     /* see compensation.h */
    const char *focus;    /* only the calls of this region, and what is inside them; or NULL */
};

/* Which of the profile's snapshots is selected. */
size_t selected_snapshot(const struct selection *selection, const struct profile *profile);

/* The selected threads at that snapshot, numbered from 0, without what had not happened yet. It has
 * no threads if none is selected, and no snapshots or timeline. It borrows from `profile`, but owns
 * the rows that compensate() changes. */
struct profile selected_view(const struct selection *selection, const struct profile *profile,
                             size_t snapshot);
void selected_view_free(struct profile *view);

/* Message sizes and peers are kept only for a whole process, at its end. */
static inline bool selection_has_messages(const struct selection *selection)
{
    return !selection->snapshot && !selection->focus && selection->thread == SELECT_ALL;
}
