/* A roster's profiles, in order. In a large run a second thread unpacks the next few while the
 * caller works on one. */
#pragma once

#include "run/roster.h"

struct read_ahead;

/* Until the end, the caller may look only at the members that it has been given. */
struct read_ahead *read_ahead_start(const char *run, struct roster *roster);
/* The next member's profile, which lasts until the next call; NULL if it cannot be read. It must be
 * called once for each member. */
struct profile *read_ahead_next(struct read_ahead *reader, struct error *error);
void read_ahead_end(struct read_ahead *reader);
