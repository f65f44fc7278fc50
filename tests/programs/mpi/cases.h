/* A program made of cases, of which its first argument names one. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The tests hand MPI pointers that it must not follow. */
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#pragma GCC diagnostic ignored "-Wstringop-overread"

#define WORLD MPI_COMM_WORLD
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))
// clang-format off
#define CASE(name) {#name, name}
// clang-format on
#define RUN_CASES(level, ...)                                       \
    int main(int argc, char **argv)                                 \
    {                                                               \
        static const struct test_case cases[] = {__VA_ARGS__, {0}}; \
        return run_case(cases, level, argc, argv);                  \
    }

struct test_case {
    const char *name;
    void (*run)(void);
};

static int rank, size;
static const char *variant; /* the second argument */
static char out[1 << 16] __attribute__((aligned(16), unused));
static char in[1 << 16] __attribute__((aligned(16), unused));

static inline void fail(const char *condition, int line)
{
    fprintf(stderr, "rank %d, line %d: not true: %s\n", rank, line, condition);
    exit(1);
}

/* So that a wrapper that reads what MPI never wrote gets nonsense, not zeros. */
__attribute__((noinline, unused)) static void soil_stack(void)
{
    volatile char below[1 << 14];
    for (size_t i = 0; i < sizeof below; i++)
        below[i] = 0x55;
}

static inline int run_case(const struct test_case *cases, int level, int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, level, &provided);
    CHECK(provided >= level);
    PMPI_Comm_rank(WORLD, &rank);
    PMPI_Comm_size(WORLD, &size);
    variant = argc > 2 ? argv[2] : "";
    while (cases->name && strcmp(cases->name, argv[1]))
        cases++;
    CHECK(cases->name);
    cases->run();
    MPI_Finalize();
    return 0;
}
