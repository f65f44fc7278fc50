#include "run/outcome.h"

#include "support/system.h"

#include <inttypes.h>
#include <signal.h>

/* On a busy node a heartbeat may be this late. */
#define HEARTBEAT_DELAY_NS (250 * NS_PER_MS)

static enum job_status status_of(const struct profile_process *process)
{
    bool owes_finalize = process->mpi == MPI_STATE_STARTING || process->mpi == MPI_STATE_RUNNING;
    switch (process->ending) {
    case ENDING_EXIT:
        return process->code || owes_finalize ? JOB_FAILED : JOB_COMPLETED;
    case ENDING_ABORT:
        return JOB_ABORTED;
    default:
        return JOB_KILLED;
    }
}

struct fate fate_of(const struct profile_process *process, enum liveness liveness)
{
    struct fate fate = {
        .rank = process->rank,
        .status = liveness == PROCESS_GONE ? status_of(process) : JOB_RUNNING,
        .ending = process->ending,
        .mpi = process->mpi,
        .code = process->code,
        .last_seen_ns = process->start_ns + (int64_t)process->ns,
    };
    if (process->ending != ENDING_NONE)
        fate.gone_by_ns = fate.last_seen_ns;
    else if (process->silence_ns)
        fate.gone_by_ns = fate.last_seen_ns + (int64_t)process->silence_ns + HEARTBEAT_DELAY_NS;
    else
        fate.gone_by_ns = INT64_MAX;
    return fate;
}

bool has_lost_calls(const struct profile_process *process, enum liveness liveness)
{
    return process->lags == LAG_SINCE_COPY ? liveness == PROCESS_GONE : process->lags != LAG_NONE;
}

char *signal_text(int64_t number)
{
#define NAMED(name) [name] = " (" #name ")"
    static const char *const names[] = {
        NAMED(SIGHUP),  NAMED(SIGINT),  NAMED(SIGQUIT), NAMED(SIGILL),  NAMED(SIGTRAP),
        NAMED(SIGABRT), NAMED(SIGBUS),  NAMED(SIGFPE),  NAMED(SIGKILL), NAMED(SIGUSR1),
        NAMED(SIGSEGV), NAMED(SIGUSR2), NAMED(SIGPIPE), NAMED(SIGALRM), NAMED(SIGTERM),
        NAMED(SIGXCPU), NAMED(SIGXFSZ),
    };
#undef NAMED
    const char *name = (uint64_t)number < COUNT_OF(names) ? names[number] : NULL;
    return text_format("signal %" PRId64 "%s", number, name ? name : "");
}

char *fate_text(const struct fate *fate)
{
    if (fate->status == JOB_RUNNING)
        return text_copy("is running");
    if (fate->status == JOB_COMPLETED)
        return text_copy("completed");
    if (fate->ending == ENDING_ABORT)
        return text_format("called MPI_Abort with error code %" PRId64, fate->code);
    if (fate->ending == ENDING_EXIT)
        return text_format("exited with status %" PRId64 "%s", fate->code,
                           fate->mpi == MPI_STATE_RUNNING ? " without calling MPI_Finalize" : "");
    if (fate->ending == ENDING_NONE)
        return text_copy("crashed or got killed");
    AUTO_FREE char *signal = signal_text(fate->code);
    return text_format("died of %s", signal);
}

static bool was_told_to_stop(const struct fate *fate)
{
    return fate->ending == ENDING_SIGNAL &&
           (fate->code == SIGTERM || fate->code == SIGINT || fate->code == SIGHUP);
}

/* One rank's end brings down the others, so the first to go is the one to look at. A rank that
 * ended by its own act is taken to be it, unless another was certainly gone before. */
static const struct fate *find_first(const fates_t *fates)
{
    const struct fate *first = NULL;
    FOR_EACH (fate, *fates)
        if (fate->status != JOB_COMPLETED && (!first || fate->gone_by_ns < first->gone_by_ns))
            first = fate;
    bool is_own_act = first && first->ending != ENDING_NONE && first->code != SIGKILL;
    if (!first || (first->ending != ENDING_NONE && first->ending != ENDING_SIGNAL) ||
        (is_own_act && !was_told_to_stop(first)))
        return first;
    int64_t margin = first->ending == ENDING_NONE ? 0 : HEARTBEAT_DELAY_NS;
    FOR_EACH (fate, *fates)
        if (fate != first && fate->status != JOB_COMPLETED &&
            fate->last_seen_ns - margin <= first->gone_by_ns)
            return NULL;
    return first;
}

struct outcome outcome_of(const fates_t *fates)
{
    bool has_failure = false;
    FOR_EACH (fate, *fates) {
        if (fate->status == JOB_RUNNING)
            return (struct outcome){JOB_RUNNING, NULL};
        has_failure |= fate->status != JOB_COMPLETED;
    }
    if (!has_failure)
        return (struct outcome){JOB_COMPLETED, NULL};
    const struct fate *first = find_first(fates);
    return (struct outcome){first ? first->status : JOB_KILLED, first};
}
