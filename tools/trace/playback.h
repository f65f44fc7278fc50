/* All events of a run, with its messages matched. Memory goes to one block for each thread, and to
 * what is in flight, so the length of a trace does not matter.
 *
 * Each thread's steps come in order. MPI calls begin and end in order of time over all threads, and
 * none ends before the calls that it needed have begun: where a clock says otherwise, its thread is
 * moved forward. Other steps of a thread may come sooner than earlier ones of another. Two
 * playbacks of a run are the same. */
#pragma once

#include "format/trace_events.h"
#include "trace/traced_run.h"

enum step_kind {
    STEP_ON, /* the thread is traced from here to its next STEP_OFF, with all else in between */
    STEP_OFF,
    STEP_ENTER,
    STEP_LEAVE,
    STEP_CALL_BEGINS, /* the thread's next step is its end */
    STEP_CALL_ENDS,
    STEP_POLLS,
    STEP_FLUSH,
};

/* The beginning of an MPI call. */
struct moment {
    uint32_t location, path;
    int64_t ns, shift_ns; /* the second is how much of the first the thread had been moved */
    int64_t mark;         /* whatever the visitor put there */
};

enum link_kind {
    LINK_NONE,
    LINK_SENDER,   /* of a message that was received, or probed */
    LINK_RECEIVER, /* of a send that has completed: where its receive was posted, if it had been */
    LINK_COLLECTIVE, /* the last to come of those that it needs; the mark is their greatest */
    LINK_WINDOW,     /* the post, complete or unlock that a call on a window needs */
};

/* What is known of one operation of a call. */
struct link {
    int64_t peer;     /* in the world; negative if there is none */
    uint64_t message; /* the same number in its send and its receive; else 0 */
    uint64_t bytes;   /* of a message; where MPI told its receiver none, at the end those sent */
    /* Only at the call's end: */
    enum link_kind kind;
    bool is_certain;  /* that the call could not end before `other` */
    bool is_optional; /* MPI chooses whether it needs `other`, so it did only if it waited */
    struct moment other;
    /* If it ends a request that the trace began: that operation, and its call's path; else NULL. */
    const struct trace_operation *begun;
    uint32_t begun_path;
};

struct step {
    enum step_kind kind;
    uint32_t location;
    uint32_t path;
    int64_t ns, end_ns; /* they differ for polls and a flush; and at a call's end, which has both */
    int64_t shift_ns;   /* of `end_ns` */
    int64_t spin_from_ns; /* where a spin that it ends or goes on with began; else `ns` */
    bool is_spin;         /* of polls: there is next to no work between them */
    const struct trace_event *event; /* for is_partial, operations, polls and counters */
    const struct link *links;        /* one for each of a call's operations */
    int64_t mark;                    /* for the visitor to set, as a call begins */
};

struct playback_totals {
    uint64_t events; /* an MPI call is two, and each of its operations one more */
    uint64_t sends, receives, matches;
    uint64_t moves; /* of a thread, to keep a message from going backwards */
    int64_t longest_move_ns;
};

typedef void step_visitor(struct step *step, void *context);
struct playback_totals play(struct traced_run *traces, step_visitor *visit, void *context);
/* For clocks that may be far apart: a receive waits however long it takes for its send. */
struct playback_totals play_patiently(struct traced_run *traces, step_visitor *visit,
                                      void *context);

/* For the nodes of a run of polls. */
static inline uint32_t path_of_node(const struct location *location, uint64_t node)
{
    return node < location->paths.count ? location->paths.items[node] : PATH_UNKNOWN;
}
