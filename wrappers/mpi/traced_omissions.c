#include "mpi/traced_omissions.h"

#include "measure/core.h"

#include <pthread.h>

enum {
    MOST_CHANNELS = 1 << 16
};

static struct map counts;
static bool is_full, has_warned;

static bool is_counted(const struct trace_operation *operation)
{
    return operation->kind == OPERATION_SEND || operation->kind == OPERATION_RECEIVE ||
           operation->kind == OPERATION_COLLECTIVE ||
           (operation->kind == OPERATION_EPOCH && operation->tag <= EPOCH_WAIT);
}

struct channel {
    uint64_t first, second;
};

static struct channel channel_of(const struct trace_operation *operation)
{
    uint64_t ends = (uint64_t)(uint32_t)operation->tag << 32 | (uint32_t)operation->peer;
    return (struct channel){operation->kind == OPERATION_COLLECTIVE ? 0 : ends,
                            (uint64_t)operation->communicator << 4 | operation->kind};
}

static uint64_t *add_count(struct channel channel)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (LOAD(is_full))
        return NULL;
    pthread_mutex_lock(&lock);
    uint64_t *count = map_find(&counts, channel.first, channel.second);
    if (!count && counts.count < MOST_CHANNELS && (count = perigee_core_allocate(sizeof *count)) &&
        !perigee_core_map_add(&counts, channel.first, channel.second, count))
        count = NULL;
    pthread_mutex_unlock(&lock);
    if (!count)
        STORE(is_full, true);
    return count;
}

void omission_add(const struct trace_operation *operation)
{
    if (!is_counted(operation))
        return;
    struct channel channel = channel_of(operation);
    uint64_t *count = map_find(&counts, channel.first, channel.second);
    count = count ? count : add_count(channel);
    if (count)
        __atomic_add_fetch(count, 1, __ATOMIC_RELAXED);
}

uint64_t omissions_take(const struct trace_operation *operation)
{
    if (LIKELY(!LOAD(counts.table)))
        return 0;
    /* Which message a probe finds depends on the receives before it. */
    struct trace_operation counted = *operation;
    counted.kind = counted.kind == OPERATION_PROBE ? OPERATION_RECEIVE : counted.kind;
    if (!is_counted(&counted))
        return 0;
    struct channel channel = channel_of(&counted);
    uint64_t *count = map_find(&counts, channel.first, channel.second);
    if (!count && LOAD(is_full) && !__atomic_exchange_n(&has_warned, true, __ATOMIC_RELAXED))
        perigee_core_warn("too many tags or communicators were used while the trace was off; some "
                          "of its messages may be matched wrongly");
    return count && LOAD(*count) ? __atomic_exchange_n(count, 0, __ATOMIC_RELAXED) : 0;
}
