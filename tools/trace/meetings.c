#include "trace/meetings.h"

/* A call that moves no bytes may return at once, and across an intercommunicator a member needs
 * only the other group. */
static struct attendance needs_of(const struct traced_region *function,
                                  const struct trace_operation *operation, bool is_root,
                                  bool is_inter)
{
    enum pattern pattern = function->pattern;
    bool is_rooted = pattern == PATTERN_FROM_ROOT || pattern == PATTERN_TO_ROOT;
    if (is_rooted && (is_inter || is_root != (pattern == PATTERN_TO_ROOT)))
        return (struct attendance){.pattern = PATTERN_NONE};
    bool needs_data = operation->received && !function->is_uneven && pattern != PATTERN_PREFIX;
    return (struct attendance){.pattern = pattern,
                               .is_certain = !is_inter && pattern != PATTERN_NONE &&
                                             (function->is_barrier || needs_data)};
}

struct attendance meeting_arrive(struct keyed_table *meetings, const struct traced_run *traces,
                                 const struct trace_operation *operation, uint64_t turn,
                                 struct moment moment)
{
    const struct traced_process *process = process_at(traces, moment.location);
    uint32_t number = process->communicators[operation->communicator];
    const struct traced_communicator *communicator = &traces->communicators.items[number];
    const struct traced_region *function = region_at(traces, moment.path);
    bool is_root = operation->peer >= 0 && peer_in_world(process, operation) == process->rank;
    struct attendance attendance = needs_of(function, operation, is_root, communicator->remote);
    if (function->pattern == PATTERN_PREFIX)
        attendance.rank = rank_in_group(communicator->group, process->rank);

    struct meeting *meeting = attendance.meeting =
        keyed_get(meetings, number, turn, sizeof *meeting);
    meeting->size =
        communicator->group->size + (communicator->remote ? communicator->remote->size : 0);
    int64_t mark = meeting->arrived ? GREATER(meeting->last.mark, moment.mark) : moment.mark;
    if (!meeting->arrived++ || moment.ns >= meeting->last.ns) {
        meeting->last = moment;
        meeting->last_rank = attendance.rank;
    }
    meeting->last.mark = mark;
    meeting->inside++;
    if (is_root) {
        meeting->root = moment;
        meeting->has_root = true;
    }
    return attendance;
}

bool meeting_lacks_someone(const struct attendance *attendance)
{
    const struct meeting *meeting = attendance->meeting;
    return attendance->is_certain &&
           (attendance->pattern == PATTERN_FROM_ROOT ? !meeting->has_root
                                                     : meeting->arrived < meeting->size);
}

static void release_meeting(void *meeting)
{
    ARRAY_FREE(((struct meeting *)meeting)->waiters);
}

static bool has_needed_one(const struct attendance *attendance)
{
    const struct meeting *meeting = attendance->meeting;
    switch (meeting_lacks_someone(attendance) ? PATTERN_NONE : attendance->pattern) {
    case PATTERN_NONE:
        return false;
    case PATTERN_FROM_ROOT:
        return meeting->has_root;
    case PATTERN_PREFIX:
        return meeting->last_rank < attendance->rank;
    default:
        return true;
    }
}

void meeting_leave(struct keyed_table *meetings, const struct attendance *attendance,
                   struct link *link)
{
    struct meeting *meeting = attendance->meeting;
    if (link && has_needed_one(attendance)) {
        link->kind = LINK_COLLECTIVE;
        link->is_certain = attendance->is_certain;
        link->other = attendance->pattern == PATTERN_FROM_ROOT ? meeting->root : meeting->last;
    }
    meeting->left++;
    if (--meeting->inside == 0 && meeting->left >= meeting->size) {
        release_meeting(meeting);
        keyed_remove(meetings, meeting);
    }
}

void meetings_free(struct keyed_table *meetings)
{
    keyed_free(meetings, release_meeting);
}
