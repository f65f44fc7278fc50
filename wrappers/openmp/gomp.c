/* GCC's runtime has no interface for tools, so its entry points are wrapped. Their arguments are
 * all integers and pointers, which are handed on as plain words. */
#include "measure/core.h"
#include "openmp/ompt.h"
#include "openmp/runtime.h"
#include "openmp/team.h"

typedef uintptr_t word;
typedef void body_t(void *data);

#define EACH_1(f) f(a)
#define EACH_2(f) EACH_1(f), f(b)
#define EACH_3(f) EACH_2(f), f(c)
#define EACH_4(f) EACH_3(f), f(d)
#define EACH_5(f) EACH_4(f), f(e)
#define EACH_6(f) EACH_5(f), f(g)
#define EACH_8(f) EACH_6(f), f(h), f(i)
#define EACH_9(f) EACH_8(f), f(j)
#define EIGHT(f, n) f(n##0), f(n##1), f(n##2), f(n##3), f(n##4), f(n##5), f(n##6), f(n##7)
/* For one word for each loop of a nest. Those past the last are the caller's, and go unused. */
#define EACH_32(f) EIGHT(f, a), EIGHT(f, b), EIGHT(f, c), EIGHT(f, d)
#define PARAMETER(name) word name
#define ARGUMENT(name) name

#define CALLER __builtin_return_address(0)
#define REAL(name) ((__typeof__(&(name)))runtime->entries[ENTRY_##name])

/* ---- Parallel regions ---- */

/* A library is often stripped, and then only the exported function around the call has a name. A
 * region without data may be started by a tail call, which has no return address of its own. */
static uintptr_t naming_code(body_t *body, const void *data, const void *caller)
{
    return !data || is_in_executable((void *)body) ? (uintptr_t)body + 1 : (uintptr_t)caller;
}

struct region_call {
    void *reductions; /* GOMP_parallel_reductions reads the first word of a region's data */
    body_t *body;
    void *data;
    struct team *team;
    const struct runtime *runtime;
};

static void run_share(void *argument)
{
    const struct region_call *call = argument;
    last_runtime = call->runtime;
    team_join(call->team);
    call->body(call->data);
    team_arrive();
}

/* A runtime with OMPT reports the region itself, and is only told its name. */
#define X(name, count)                                                                            \
    EXPORTED word name(body_t *body, void *data, EACH_##count(PARAMETER))                         \
    {                                                                                             \
        const struct runtime *runtime = runtime_for((void *)body, ENTRY_##name);                  \
        const uintptr_t code = naming_code(body, data, CALLER);                                   \
        if (runtime->has_ompt) {                                                                  \
            announced_code = code;                                                                \
            return REAL(name)(body, data, EACH_##count(ARGUMENT));                                \
        }                                                                                         \
        const bool reduces = ENTRY_##name == ENTRY_GOMP_parallel_reductions;                      \
        struct region_call call = {reduces ? *(void **)data : NULL, body, data, team_begin(code), \
                                   runtime};                                                      \
        word result = REAL(name)(run_share, &call, EACH_##count(ARGUMENT));                       \
        team_end();                                                                               \
        return result;                                                                            \
    }
REGION_ENTRIES(X)
#undef X

/* ---- Waits ---- */

/* These take one word at most, and give one at most. */
#define X(name, wait)                                                      \
    EXPORTED word name(word argument)                                      \
    {                                                                      \
        const struct runtime *runtime = runtime_for(CALLER, ENTRY_##name); \
        if (runtime->has_ompt)                                             \
            return REAL(name)(argument);                                   \
        wait_begin(WAIT_##wait);                                           \
        word result = REAL(name)(argument);                                \
        wait_end();                                                        \
        return result;                                                     \
    }
WAIT_ENTRIES(X)
#undef X

#define WAIT_FOR_TURN(symbol, name, count)                                 \
    EXPORTED word symbol(EACH_##count(PARAMETER))                          \
    {                                                                      \
        const struct runtime *runtime = runtime_for(CALLER, ENTRY_##name); \
        wait_begin(WAIT_ORDERED);                                          \
        word result = REAL(name)(EACH_##count(ARGUMENT));                  \
        wait_end();                                                        \
        return result;                                                     \
    }

#define X(name, count) WAIT_FOR_TURN(name, name, count)
TURN_ENTRIES(X)
#undef X

/* GCC's code asks for these in another version if it was linked to LLVM's runtime. */
#define X(name, count)                         \
    WAIT_FOR_TURN(of_llvm_##name, name, count) \
    __asm__(".symver of_llvm_" #name ", " #name "@VERSION");
CHUNK_ENTRIES(X)
#undef X

/* A lock that is free is taken without a look at the clock. */
#define X(name, test)                                                         \
    EXPORTED void name(void *lock)                                            \
    {                                                                         \
        const struct runtime *runtime = runtime_for(CALLER, ENTRY_##name);    \
        int (*try)(void *) = (int (*)(void *))runtime->entries[ENTRY_##test]; \
        if (runtime->has_ompt || !try || !is_in_team()) {                     \
            REAL(name)(lock);                                                 \
        } else if (!try(lock)) {                                              \
            wait_begin(WAIT_LOCK);                                            \
            REAL(name)(lock);                                                 \
            wait_end();                                                       \
        }                                                                     \
    }
LOCK_ENTRIES(X)
#undef X

/* ---- Tasks ---- */

/* The runtime copies a task's data, and reads parts of it, so nothing can be added there. Instead,
 * each body is given a function of its own that stands in for it. */
#define FOUR(f, n) f(n##0) f(n##1) f(n##2) f(n##3)
#define SIXTEEN(f, n) FOUR(f, n##0) FOUR(f, n##1) FOUR(f, n##2) FOUR(f, n##3)
#define SIXTY_FOUR(f, n) SIXTEEN(f, n##0) SIXTEEN(f, n##1) SIXTEEN(f, n##2) SIXTEEN(f, n##3)
#define STAND_INS(f) SIXTY_FOUR(f, 0) SIXTY_FOUR(f, 1) SIXTY_FOUR(f, 2) SIXTY_FOUR(f, 3)

#define X(n) STAND_IN_##n,
enum {
    STAND_INS(X) STAND_IN_COUNT
};
#undef X

static body_t *task_bodies[STAND_IN_COUNT];

static NEVER_INLINE void run_task(void *data, size_t number)
{
    enum wait interrupted = task_begin();
    LOAD(task_bodies[number])(data);
    task_end(interrupted);
}

#define X(n)                             \
    static void stand_in_##n(void *data) \
    {                                    \
        run_task(data, STAND_IN_##n);    \
    }
STAND_INS(X)
#undef X

/* The body itself, once all are taken. */
static body_t *stand_in_for(body_t *body)
{
#define X(n) stand_in_##n,
    static body_t *const stand_ins[] = {STAND_INS(X)};
#undef X
    for (size_t i = 0; i < STAND_IN_COUNT; i++) {
        size_t at = ((uintptr_t)body / 16 + i) % STAND_IN_COUNT;
        body_t *known = LOAD(task_bodies[at]);
        if ((!known && __atomic_compare_exchange_n(&task_bodies[at], &known, body, false,
                                                   __ATOMIC_RELAXED, __ATOMIC_RELAXED)) ||
            known == body)
            return stand_ins[at];
    }
    static bool has_warned;
    if (!__atomic_exchange_n(&has_warned, true, __ATOMIC_RELAXED))
        perigee_core_warn("past 256 OpenMP task constructs, tasks are not told from the waits that "
                          "run them");
    return body;
}

/* Older compilers pass fewer arguments, and their flags tell the runtime to ignore the rest. */
EXPORTED void GOMP_task(body_t *body, void *data, EACH_8(PARAMETER))
{
    const struct runtime *runtime = runtime_for((void *)body, ENTRY_GOMP_task);
    bool is_measured = !runtime->has_ompt && is_in_team();
    REAL(GOMP_task)(is_measured ? stand_in_for(body) : body, data, EACH_8(ARGUMENT));
}

/* A task loop ends by waiting for its tasks. */
#define X(name, count)                                                                     \
    EXPORTED void name(body_t *body, void *data, EACH_##count(PARAMETER))                  \
    {                                                                                      \
        const struct runtime *runtime = runtime_for((void *)body, ENTRY_##name);           \
        body_t *stand_in = !runtime->has_ompt && is_in_team() ? stand_in_for(body) : body; \
        if (stand_in != body)                                                              \
            wait_begin(WAIT_TASKS);                                                        \
        REAL(name)(stand_in, data, EACH_##count(ARGUMENT));                                \
        if (stand_in != body)                                                              \
            wait_end();                                                                    \
    }
TASKLOOP_ENTRIES(X)
#undef X
