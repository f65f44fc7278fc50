#include "trace/neighborhoods.h"

/* The communicator of a persistent collective has its parent's topology. */
static const struct trace_communicator *topology_of(const struct exchange *exchange)
{
    const struct trace_communicator *all = exchange->process->file.communicators.items,
                                    *own = &all[exchange->communicator];
    return own->purpose == PURPOSE_COMMUNICATOR ? own : &all[own->parent];
}

/* The signal that the neighbour gives to this member. False if it has no trace to give it. */
static bool signal_from(const struct exchange *exchange, const struct trace_neighbor *neighbor,
                        struct signal_name *name)
{
    const struct traced_process *process = exchange->process;
    const struct trace_group *group = &process->file.groups.items[topology_of(exchange)->group];
    *name = (struct signal_name){.kind = SIGNAL_NEIGHBOR_CAME,
                                 .communicator = process->communicators[exchange->communicator],
                                 .turn = exchange->turn,
                                 .from = member_of_group(group, neighbor->rank),
                                 .to = process->rank};
    return is_traced_rank(exchange->traces, name->from);
}

void exchange_begin(struct signals *signals, const struct exchange *exchange, struct moment moment)
{
    struct signal_name name;
    FOR_EACH (neighbor, topology_of(exchange)->neighbors) {
        if (!signal_from(exchange, neighbor, &name))
            continue;
        name.to = name.from;
        name.from = exchange->process->rank;
        signal_give(signals, name, moment);
    }
}

waiters_t *exchange_hindrance(struct signals *signals, const struct exchange *exchange)
{
    struct signal_name name;
    waiters_t *waiters = NULL;
    FOR_EACH (neighbor, topology_of(exchange)->neighbors)
        if (!waiters && exchange->is_certain && neighbor->is_source &&
            signal_from(exchange, neighbor, &name))
            waiters = signal_hindrance(signals, name);
    return waiters;
}

static void add_need(struct link *link, const struct moment *came, bool is_certain)
{
    const bool is_first = link->kind == LINK_NONE;
    const int64_t mark = is_first ? came->mark : GREATER(link->other.mark, came->mark);
    if (is_first || came->ns > link->other.ns) {
        link->other = *came;
        link->is_certain = is_certain;
    }
    link->kind = LINK_COLLECTIVE;
    link->other.mark = mark;
}

void exchange_end(struct signals *signals, const struct exchange *exchange, int64_t from_ns,
                  struct link *link)
{
    struct signal_name name;
    FOR_EACH (neighbor, topology_of(exchange)->neighbors) {
        if (!signal_from(exchange, neighbor, &name))
            continue;
        const struct moment *came = signal_moment(signals, name);
        if (link && came && (neighbor->is_source || came->ns > from_ns))
            add_need(link, came, exchange->is_certain && neighbor->is_source);
        signal_take(signals, name);
    }
}
