#include "openmp/ompt.h"

#include "measure/late_ends.h"
#include "openmp/team.h"

#include <dlfcn.h>
#include <stdlib.h>

/* ---- The part of OpenMP 5.1's tool interface that is used, with the standard's values ---- */

typedef union {
    uint64_t value;
    void *pointer;
} ompt_data;

typedef void ompt_function(void);
typedef ompt_function *ompt_lookup(const char *name);

struct ompt_tool {
    int (*initialize)(ompt_lookup *lookup, int device, ompt_data *data);
    void (*finalize)(ompt_data *data);
    ompt_data data;
};

enum {
    ON_PARALLEL_BEGIN = 3,
    ON_PARALLEL_END = 4,
    ON_TASK_CREATE = 5,
    ON_TASK_SCHEDULE = 6,
    ON_IMPLICIT_TASK = 7,
    ON_SYNC_REGION_WAIT = 16,
    ON_MUTEX_ACQUIRE = 26,
    ON_MUTEX_ACQUIRED = 27,

    SCOPE_BEGIN = 1,
    TASK_IS_INITIAL = 1,
    TASK_IS_TASKWAIT = 0x10,
    PARALLEL_IS_LEAGUE = 0x40000000,

    SYNC_IMPLICIT_BARRIER = 2,
    SYNC_TASKWAIT = 5,
    SYNC_TASKGROUP = 6,
    SYNC_END_OF_PARALLEL = 9,

    MUTEX_LOCK = 1,
    MUTEX_NEST_LOCK = 3,
    MUTEX_CRITICAL = 5,
    MUTEX_ATOMIC = 6,
    MUTEX_ORDERED = 7,

    STATUS_YIELD = 2,
    STATUS_SWITCH = 7,
    STATUS_TASKWAIT_COMPLETE = 8,
};

/* ---- Callbacks ---- */

THREAD_LOCAL uintptr_t announced_code;
static THREAD_LOCAL uint64_t lock_wanted_at;

static void on_parallel_begin(ompt_data *task, const void *frame, ompt_data *parallel,
                              unsigned threads, int flags, const void *code)
{
    (void)task, (void)frame, (void)threads;
    uintptr_t name = announced_code ? announced_code : (uintptr_t)code;
    announced_code = 0;
    struct team *team = flags & PARALLEL_IS_LEAGUE ? NULL : team_begin(name);
    if (team)
        *team_return_address(team) = code;
    parallel->pointer = team;
}

static void on_parallel_end(ompt_data *parallel, ompt_data *task, int flags, const void *code)
{
    (void)parallel, (void)task, (void)code;
    if (!(flags & PARALLEL_IS_LEAGUE))
        team_end();
}

/* A worker hears of its task's end only when the next region wakes it. */
static void on_implicit_task(int scope, ompt_data *parallel, ompt_data *task, unsigned threads,
                             unsigned number, int flags)
{
    (void)threads;
    if (flags & TASK_IS_INITIAL)
        return;
    if (scope == SCOPE_BEGIN)
        task->value = WAIT_NONE;
    if (number != 0 && scope == SCOPE_BEGIN)
        team_join(parallel->pointer);
    else if (scope == SCOPE_BEGIN && is_starting_team())
        wait_end();
    else if (number != 0)
        team_arrive();
}

/* Before OpenMP 5.1 it had no kind of its own, but only it has no code, or that of the region. */
static bool is_last_barrier(int kind, const ompt_data *parallel, const void *code)
{
    return kind == SYNC_END_OF_PARALLEL ||
           (kind == SYNC_IMPLICIT_BARRIER &&
            (!code ||
             (parallel && parallel->pointer && code == *team_return_address(parallel->pointer))));
}

static void on_wait(int kind, int scope, ompt_data *parallel, ompt_data *task, const void *code)
{
    (void)task;
    if (scope != SCOPE_BEGIN)
        wait_end();
    else if (is_last_barrier(kind, parallel, code))
        team_arrive();
    else
        wait_begin(kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP ? WAIT_TASKS : WAIT_BARRIER);
}

static enum wait wait_for_mutex(int kind)
{
    return kind == MUTEX_CRITICAL  ? WAIT_CRITICAL
           : kind == MUTEX_ATOMIC  ? WAIT_ATOMIC
           : kind == MUTEX_ORDERED ? WAIT_ORDERED
                                   : WAIT_LOCK;
}

/* A lock may never be acquired: some runtimes report a mere test in the same way. */
static void on_acquire(int kind, unsigned hint, unsigned method, uint64_t lock, const void *code)
{
    (void)hint, (void)method, (void)lock, (void)code;
    if (wait_for_mutex(kind) == WAIT_LOCK)
        lock_wanted_at = perigee_core_ticks();
    else
        wait_begin(wait_for_mutex(kind));
}

static void on_acquired(int kind, uint64_t lock, const void *code)
{
    (void)lock, (void)code;
    if (kind == MUTEX_LOCK || kind == MUTEX_NEST_LOCK)
        wait_was(WAIT_LOCK, lock_wanted_at);
    else
        wait_end();
}

/* A wait for dependences is reported as a task that does nothing. */
static void on_task_create(ompt_data *creator, const void *frame, ompt_data *task, int flags,
                           int has_dependences, const void *code)
{
    (void)creator, (void)frame, (void)task, (void)has_dependences, (void)code;
    if (flags & TASK_IS_TASKWAIT)
        wait_begin(WAIT_TASKS);
}

/* A task that is put aside keeps the wait that it was in. */
static void on_task_schedule(ompt_data *prior, int status, ompt_data *next)
{
    if (status == STATUS_TASKWAIT_COMPLETE)
        wait_end();
    if (!next || status == STATUS_TASKWAIT_COMPLETE)
        return;
    if (prior && (status == STATUS_SWITCH || status == STATUS_YIELD))
        prior->value = task_begin();
    enum wait interrupted = next->value < WAIT_COUNT ? (enum wait)next->value : WAIT_NONE;
    next->value = WAIT_NONE;
    task_end(interrupted);
}

/* ---- Start ---- */

static int initialize(ompt_lookup *lookup, int device, ompt_data *data)
{
    (void)device, (void)data;
    static const struct {
        int event;
        ompt_function *function;
    } callbacks[] = {
        {ON_PARALLEL_BEGIN, (ompt_function *)on_parallel_begin},
        {ON_PARALLEL_END, (ompt_function *)on_parallel_end},
        {ON_IMPLICIT_TASK, (ompt_function *)on_implicit_task},
        {ON_SYNC_REGION_WAIT, (ompt_function *)on_wait},
        {ON_MUTEX_ACQUIRE, (ompt_function *)on_acquire},
        {ON_MUTEX_ACQUIRED, (ompt_function *)on_acquired},
        {ON_TASK_CREATE, (ompt_function *)on_task_create},
        {ON_TASK_SCHEDULE, (ompt_function *)on_task_schedule},
    };
    int (*set)(int, ompt_function *) = (int (*)(int, ompt_function *))lookup("ompt_set_callback");
    for (size_t i = 0; set && i < COUNT_OF(callbacks); i++)
        set(callbacks[i].event, callbacks[i].function);
    return set != NULL;
}

static void finalize(ompt_data *data)
{
    (void)data;
}

typedef struct ompt_tool *start_tool_t(unsigned version, const char *runtime);
EXPORTED start_tool_t ompt_start_tool;

/* A runtime takes one tool, and the user's comes first: one that is linked or preloaded, one in
 * OMP_TOOL_LIBRARIES, or the one that LLVM's runtime loads for ThreadSanitizer. */
struct ompt_tool *ompt_start_tool(unsigned version, const char *runtime)
{
    static struct ompt_tool own = {.initialize = initialize, .finalize = finalize};
    start_tool_t *start_next = (start_tool_t *)dlsym(RTLD_NEXT, "ompt_start_tool");
    struct ompt_tool *other = start_next ? start_next(version, runtime) : NULL;
    const char *libraries = getenv("OMP_TOOL_LIBRARIES");
    bool gives_way = other || (libraries && *libraries) || dlsym(RTLD_DEFAULT, "__tsan_init");
    dlerror();
    return gives_way ? other : &own;
}
