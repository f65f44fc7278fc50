#include "trace/meetings.h"

static bool is_rooted(enum pattern pattern)
{
    return pattern == PATTERN_FROM_ROOT || pattern == PATTERN_TO_ROOT;
}

/* A call that moves no bytes may return at once, and across an intercommunicator a member needs
 * only the other group. Whether calls on a window or a file synchronise is MPI's choice. */
static struct attendance needs_of(const struct traced_process *process,
                                  const struct trace_operation *operation,
                                  enum collective collective)
{
    const struct trace_communicator *communicator = own_communicator(process, operation);
    const struct collective_form form = form_of_collective(collective);
    const bool is_needy = form.pattern == PATTERN_TO_ROOT
                              ? is_root_of(process, operation)
                              : operation->peer >= 0 && !is_root_of(process, operation);
    if (form.pattern == PATTERN_NONE || (is_rooted(form.pattern) && !is_needy))
        return (struct attendance){.pattern = PATTERN_NONE};
    const bool needs_data =
        operation->received && !form.is_uneven && form.pattern != PATTERN_PREFIX;
    return (struct attendance){.pattern = form.pattern,
                               .is_certain =
                                   (communicator->remote_group < 0 || is_rooted(form.pattern)) &&
                                   (collective == COLLECTIVE_BARRIER || needs_data),
                               .is_all_or_none = communicator->purpose == PURPOSE_WINDOW ||
                                                 communicator->purpose == PURPOSE_FILE};
}

static void count_arrival(struct meeting *meeting, int64_t rank, struct moment moment)
{
    int64_t mark = meeting->arrived ? GREATER(meeting->last.mark, moment.mark) : moment.mark;
    if (!meeting->arrived++ || moment.ns >= meeting->last.ns) {
        meeting->last = moment;
        meeting->last_rank = rank;
    }
    meeting->last.mark = mark;
}

struct attendance meeting_arrive(struct keyed_table *meetings, const struct traced_run *traces,
                                 const struct trace_operation *operation, uint64_t turn,
                                 struct moment moment)
{
    const struct traced_process *process = process_at(traces, moment.location);
    const struct trace_communicator *communicator = own_communicator(process, operation);
    const struct trace_group *groups = process->file.groups.items;
    const enum collective collective = collective_of(traces, process, operation, moment.path);
    const bool has_root = is_rooted(form_of_collective(collective).pattern);
    struct attendance attendance = needs_of(process, operation, collective);
    if (attendance.pattern == PATTERN_PREFIX)
        attendance.rank = rank_in_group(&groups[communicator->group], process->rank);

    struct meeting *meeting = attendance.meeting =
        keyed_get(meetings, process->communicators[operation->communicator], turn, sizeof *meeting);
    const bool is_inter = communicator->remote_group >= 0;
    const int64_t local_size = groups[communicator->group].size,
                  remote_size = is_inter ? groups[communicator->remote_group].size : 0;
    meeting->size = meeting->expected = local_size + remote_size;
    const bool is_in_roots_group = is_inter && has_root && operation->peer < 0;
    if (is_inter && has_root)
        meeting->expected = is_in_roots_group ? remote_size : local_size;
    if (!is_in_roots_group)
        count_arrival(meeting, attendance.rank, moment);
    meeting->inside++;
    if (has_root && is_root_of(process, operation)) {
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
                                                     : meeting->arrived < meeting->expected);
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
        return meeting->arrived >= (attendance->is_all_or_none ? meeting->expected : 1);
    }
}

void meeting_link(const struct attendance *attendance, struct link *link)
{
    const struct meeting *meeting = attendance->meeting;
    if (has_needed_one(attendance)) {
        link->kind = LINK_COLLECTIVE;
        link->is_certain = attendance->is_certain;
        link->other = attendance->pattern == PATTERN_FROM_ROOT ? meeting->root : meeting->last;
    }
}

void meeting_leave(struct keyed_table *meetings, const struct attendance *attendance)
{
    struct meeting *meeting = attendance->meeting;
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
