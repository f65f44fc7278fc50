/* Matching collectives. All members of a communicator call them in the same order. */
#pragma once

#include "trace/channels.h"

/* One collective, from its first member's arrival to its last one's leaving. */
struct meeting {
    struct keyed key;
    int64_t size, left, inside;
    /* Of a rooted one across an intercommunicator, these count only the group without the root. */
    int64_t expected, arrived;
    struct moment last, root; /* `last` has the greatest mark of all */
    int64_t last_rank;
    bool has_root;
    waiters_t waiters;
};

struct attendance {
    struct meeting *meeting;
    enum pattern pattern; /* PATTERN_NONE if it needs nobody */
    bool is_certain;      /* that it cannot leave before they come */
    bool is_all_or_none;  /* if it leaves before all have come, it has waited for nobody */
    int64_t rank;
};

/* `turn` counts the member's collectives on this communicator. */
struct attendance meeting_arrive(struct keyed_table *meetings, const struct traced_run *traces,
                                 const struct trace_operation *operation, uint64_t turn,
                                 struct moment moment);
bool meeting_lacks_someone(const struct attendance *attendance);
/* Fills in the link, if those that the member needs have come. */
void meeting_link(const struct attendance *attendance, struct link *link);
void meeting_leave(struct keyed_table *meetings, const struct attendance *attendance);
void meetings_free(struct keyed_table *meetings);
