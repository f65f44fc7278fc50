/* One process's events, as users know them. */
#pragma once

#include "format/profile.h"

/* All the values that a thread gave a name, or the part of them given in one context. */
struct event_row {
    uint64_t thread;
    const char *name; /* the profile's */
    char *context;    /* the call path; NULL for all the values */
    struct moments values;
};

typedef ARRAY(struct event_row) event_rows_t;

/* The row with all of a name's values comes before its contexts. None is empty. */
event_rows_t event_rows_of(const struct profile *profile);
/* "name", or "name : outer => inner". */
char *event_row_label(const struct event_row *row);
void event_rows_free(event_rows_t *rows);
