/* The cost of an empty region, against two bare reads of the clock.
 *
 * Built once for each tool, with TOOL naming a header of bench/tools. Blocks of the floor and of
 * the case alternate, and each line of output has the median of their ratios: "case ns ratio". */
#include "timing.h"
#include TOOL

#include <dlfcn.h>
#include <papi.h>
#include <pthread.h>
#include <string.h>

enum {
    SIBLINGS = 1000,
    FAN_OUT = 10,
    TRUNK = 5,
    TREE = 1110
};

static char names[SIBLINGS + TREE + TRUNK][24];
static tool_region handles[SIBLINGS + TREE + TRUNK];
enum {
    FIRST_OF_TREE = SIBLINGS,
    FIRST_OF_TRUNK = SIBLINGS + TREE
};

#define ENTER(i) tool_enter(&handles[i], names[i])
#define LEAVE(i) tool_leave(&handles[i], names[i])

/* Each case returns the pairs that it made. */

static long by_handle(void)
{
    for (int i = 0; i < BLOCK; i++) {
        ENTER(0);
        LEAVE(0);
    }
    return BLOCK;
}

static long by_name(void)
{
    for (int i = 0; i < BLOCK; i++) {
        tool_begin("compute_forces");
        tool_end("compute_forces");
    }
    return BLOCK;
}

static long siblings(void)
{
    for (int round = 0; round < BLOCK / SIBLINGS; round++) {
        for (int i = 0; i < SIBLINGS; i++) {
            ENTER(i);
            LEAVE(i);
        }
    }
    return BLOCK;
}

static long siblings_by_name(void)
{
    for (int round = 0; round < BLOCK / SIBLINGS; round++) {
        for (int i = 0; i < SIBLINGS; i++) {
            tool_begin(names[i]);
            tool_end(names[i]);
        }
    }
    return BLOCK;
}

static void walk_tree(void)
{
    for (int next = FIRST_OF_TREE, a = 0; a < FAN_OUT; a++) {
        int top = next++;
        ENTER(top);
        for (int b = 0; b < FAN_OUT; b++) {
            int middle = next++;
            ENTER(middle);
            for (int c = 0; c < FAN_OUT; c++, next++) {
                ENTER(next);
                LEAVE(next);
            }
            LEAVE(middle);
        }
        LEAVE(top);
    }
}

/* 10 + 100 + 1,000 regions, with the leaves at depth 8. */
static long tree(void)
{
    for (int i = 0; i < TRUNK; i++)
        ENTER(FIRST_OF_TRUNK + i);
    for (int round = 0; round < BLOCK / TREE; round++)
        walk_tree();
    for (int i = TRUNK; i-- > 0;)
        LEAVE(FIRST_OF_TRUNK + i);
    return BLOCK / TREE * TREE + TRUNK;
}

static void *second_thread(void *is_done)
{
    while (!__atomic_load_n((int *)is_done, __ATOMIC_RELAXED))
        by_handle();
    return NULL;
}

static void on_two_threads(void)
{
    int is_done = 0;
    pthread_t other;
    pthread_create(&other, NULL, second_thread, &is_done);
    compare("two_threads", by_handle, two_clock_reads);
    __atomic_store_n(&is_done, 1, __ATOMIC_RELAXED);
    pthread_join(other, NULL);
}

/* ---- Counters ---- */

enum {
    COUNTER_BLOCK = 500
};
static int (*read_counters)(int, long long *);
static int event_set;

/* A thread can run only one event set of a component, so the floor reads the tool's own. */
static long two_counter_reads(void)
{
    long long values[2];
    for (int i = 0; i < 2 * COUNTER_BLOCK; i++)
        if (read_counters(event_set, values) != PAPI_OK)
            exit(EXIT_FAILURE);
    return COUNTER_BLOCK;
}

static int find_event_set(void)
{
    long long values[2];
    for (event_set = 0; event_set < 1000; event_set++)
        if (read_counters(event_set, values) == PAPI_OK)
            return 1;
    return 0;
}

static long with_counters(void)
{
    for (int i = 0; i < COUNTER_BLOCK; i++) {
        ENTER(0);
        LEAVE(0);
    }
    return COUNTER_BLOCK;
}

int main(int argc, char **argv)
{
    int counts = argc > 1 && strcmp(argv[1], "counters") == 0;
    if (!tool_start(counts))
        return EXIT_FAILURE;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        snprintf(names[i], sizeof names[i], "solver_stage_%04zu", i);
        tool_create(&handles[i], names[i]);
    }
    if (counts) {
        with_counters();
        void *papi = dlopen(PAPI_SONAME, RTLD_LAZY | RTLD_NOLOAD);
        read_counters = papi ? dlsym(papi, "PAPI_read") : NULL;
        if (!read_counters || !find_event_set())
            return EXIT_FAILURE;
        compare("counters", with_counters, two_counter_reads);
        return EXIT_SUCCESS;
    }
    compare("by_handle", by_handle, two_clock_reads);
    if (TOOL_TAKES_PTHREADS)
        on_two_threads();
    compare("by_name", by_name, two_clock_reads);
    compare("tree", tree, two_clock_reads);
    compare("siblings", siblings, two_clock_reads);
    compare("siblings_by_name", siblings_by_name, two_clock_reads);
    return EXIT_SUCCESS;
}
