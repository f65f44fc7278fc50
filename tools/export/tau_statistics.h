/* TAU's rows over all threads. ParaProf works these out for text profiles, but takes them from a
 * snapshot file, and shows a mean of 0 if that has none. */
#pragma once

#include "export/tau_model.h"

/* One snapshot of every thread. All zeros is empty. */
struct tau_statistics {
    char *name; /* as on the first rank */
    uint64_t timestamp;
    size_t threads;
    /* By a timer's number, or NULL: its calls, child calls, and each metric's two values. */
    ARRAY(struct moments *) timers;
};

/* TAU's names for them, up to a NULL. "all" counts 0 for a thread that lacks the timer. */
extern const char *const tau_statistic_names[];

/* Adds one thread's row. The caller counts the threads. */
void tau_statistics_add(struct tau_statistics *statistics, size_t number,
                        const struct tau_timer *timer, size_t metric_count);
/* A line for each timer, as in <interval_data>. `which` is a position among the names above. */
void tau_add_statistic(struct buffer *out, const struct tau_statistics *statistics, size_t which,
                       size_t metric_count);
void tau_statistics_free(struct tau_statistics *statistics);
