/* A test program with several cases, of which its first argument names one. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)   \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "line %d: not so: %s\n", __LINE__, #condition), exit(99)))

struct test_case {
    const char *name;
    void (*run)(void);
};

#define CASE(name)  \
    {               \
#name, name \
    }

/* The second argument, for a case that takes one. */
static const char *case_argument;

static inline int run_case(int argc, char **argv, const struct test_case *cases)
{
    CHECK(argc > 1);
    case_argument = argv[2];
    for (; cases->name; cases++) {
        if (strcmp(cases->name, argv[1]) == 0) {
            cases->run();
            return EXIT_SUCCESS;
        }
    }
    return 98;
}

static inline long case_number(void)
{
    return strtol(case_argument, NULL, 10);
}
