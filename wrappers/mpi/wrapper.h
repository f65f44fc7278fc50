/* The macros that turn the generated list into functions. */
#pragma once

#include "mpi/intercept.h"

#define AT(role, position) .at[ARG_##role] = ((position) + 1)

#define FUNCTION(stem, number, its_kind, count, ...)                                       \
    _Static_assert(REGION_FIRST_MPI + (number) < REGION_FIRST_USER, "too many functions"); \
    __attribute__((unused)) static const struct function about_##stem = {                  \
        .name = "MPI_" #stem,                                                              \
        .region = REGION_FIRST_MPI + (number),                                             \
        .kind = KIND_##its_kind,                                                           \
        .parameter_count = (count),                                                        \
        __VA_ARGS__};

#define INVOCATION(stem, binding, count, ...)                    \
    (&(struct invocation){&about_##stem, binding, PADDED(count), \
                          (word[PADDED(count)]){__VA_ARGS__},    \
                          (uintptr_t)__builtin_return_address(0), CALLERS_STACK()})

/* The name in C differs from the symbol, which mpi.h declares with its real types. */
#define DEFINE(symbol, parameters)                                 \
    static struct target target_of_##symbol;                       \
    EXPORTED word wrapper_of_##symbol parameters __asm__(#symbol); \
    word wrapper_of_##symbol parameters

#define WRAPPER(binding, symbol, stem, count, parameters, ...)                               \
    DEFINE(symbol, parameters)                                                               \
    {                                                                                        \
        return perigee_mpi_intercept(INVOCATION(stem, binding, count, __VA_ARGS__), #symbol, \
                                     &target_of_##symbol);                                   \
    }

#define HOT_WRAPPER(symbol, stem, count, parameters, ...)                                       \
    DEFINE(symbol, parameters)                                                                  \
    {                                                                                           \
        struct thread *thread = perigee_core_thread;                                            \
        void *real = LOAD_ACQUIRE(target_of_##symbol.inlined);                                  \
        struct node *node =                                                                     \
            known_node(thread, &about_##stem, (uintptr_t)__builtin_return_address(0));          \
        if (LIKELY(node && real))                                                               \
            return measure(INVOCATION(stem, BINDING_C, count, __VA_ARGS__), real, thread, node, \
                           PASSAGE_INLINE);                                                     \
        return perigee_mpi_intercept(INVOCATION(stem, BINDING_C, count, __VA_ARGS__), #symbol,  \
                                     &target_of_##symbol);                                      \
    }
