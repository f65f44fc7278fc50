/* The runtime that a piece of code would call if this library were not there. A process may have
 * several: Python's packages each load their own, privately and under a name of their own. */
#pragma once

#include "support/compiler.h"

/* The entry points that are wrapped, by their shape. A number is how many words they take, in the
 * case of a region or a task after its function and data. */
// clang-format off
#define REGION_ENTRIES(X)                                                                          \
    X(GOMP_parallel, 2) X(GOMP_parallel_sections, 3) X(GOMP_parallel_reductions, 2)                \
    X(GOMP_parallel_loop_static, 6) X(GOMP_parallel_loop_dynamic, 6)                               \
    X(GOMP_parallel_loop_guided, 6) X(GOMP_parallel_loop_runtime, 5)                               \
    X(GOMP_parallel_loop_nonmonotonic_dynamic, 6) X(GOMP_parallel_loop_nonmonotonic_guided, 6)     \
    X(GOMP_parallel_loop_nonmonotonic_runtime, 5)                                                  \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime, 5)
#define WAIT_ENTRIES(X)                                                                            \
    X(GOMP_barrier, BARRIER) X(GOMP_barrier_cancel, BARRIER) X(GOMP_single_copy_start, BARRIER)    \
    X(GOMP_loop_end, BARRIER) X(GOMP_loop_end_cancel, BARRIER)                                     \
    X(GOMP_sections_end, BARRIER) X(GOMP_sections_end_cancel, BARRIER)                             \
    X(GOMP_taskwait, TASKS) X(GOMP_taskwait_depend, TASKS) X(GOMP_taskgroup_end, TASKS)            \
    X(GOMP_critical_start, CRITICAL) X(GOMP_critical_name_start, CRITICAL)                         \
    X(GOMP_atomic_start, ATOMIC) X(GOMP_ordered_start, ORDERED)
/* Waits for a turn in an ordered loop, of which OMPT tells nothing. */
#define CHUNK_ENTRIES(X)                                                                           \
    X(GOMP_loop_ordered_static_next, 2) X(GOMP_loop_ull_ordered_static_next, 2)                    \
    X(GOMP_loop_ordered_dynamic_next, 2) X(GOMP_loop_ull_ordered_dynamic_next, 2)                  \
    X(GOMP_loop_ordered_guided_next, 2) X(GOMP_loop_ull_ordered_guided_next, 2)                    \
    X(GOMP_loop_ordered_runtime_next, 2) X(GOMP_loop_ull_ordered_runtime_next, 2)
#define TURN_ENTRIES(X)                                                                            \
    CHUNK_ENTRIES(X) X(GOMP_doacross_wait, 32) X(GOMP_doacross_ull_wait, 32)                       \
    X(__kmpc_dispatch_fini_4, 2) X(__kmpc_dispatch_fini_4u, 2) X(__kmpc_doacross_wait, 3)          \
    X(__kmpc_dispatch_fini_8, 2) X(__kmpc_dispatch_fini_8u, 2)
#define LOCK_ENTRIES(X)                                                                            \
    X(omp_set_lock, omp_test_lock) X(omp_set_nest_lock, omp_test_nest_lock)                        \
    X(omp_set_lock_, omp_test_lock_) X(omp_set_nest_lock_, omp_test_nest_lock_)
#define TASKLOOP_ENTRIES(X) X(GOMP_taskloop, 9) X(GOMP_taskloop_ull, 9)
#define ENTRIES(X)                                                                                 \
    REGION_ENTRIES(X) WAIT_ENTRIES(X) LOCK_ENTRIES(X) TASKLOOP_ENTRIES(X) TURN_ENTRIES(X)          \
    X(GOMP_task, 8)
// clang-format on

enum entry {
#define X(name, detail) ENTRY_##name,
    ENTRIES(X)
#undef X
#define X(name, test) ENTRY_##test,
    LOCK_ENTRIES(X)
#undef X
        ENTRY_COUNT
};

struct runtime {
    void *entries[ENTRY_COUNT]; /* NULL for those that it lacks */
    bool has_ompt;              /* LLVM's or Intel's, which is measured through that alone */
};

/* The runtime of the region that this thread last worked in. It serves a tail call, whose return
 * address does not tell who made it. */
extern THREAD_LOCAL const struct runtime *last_runtime;

/* For the code at `caller`; it has `entry`. If no runtime has, the process ends as the loader would
 * have ended it. Keeps errno. */
const struct runtime *runtime_for(const void *caller, enum entry entry);

bool is_in_executable(const void *address);
