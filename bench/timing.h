/* Timing against a floor. A machine's speed drifts, so only neighbouring blocks are compared. */
#pragma once

#include "config.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    BLOCK = 20000,
    ROUNDS = 21
};

static inline double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline uint64_t read_clock(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

static inline long two_clock_reads(void)
{
    uint64_t sum = 0;
    for (int i = 0; i < BLOCK; i++) {
        uint64_t start = read_clock();
        sum += read_clock() - start;
    }
    __asm__ volatile("" : : "r"(sum));
    return BLOCK;
}

static inline double ns_each(long (*block)(void))
{
    double start = now_ns();
    long count = block();
    return (now_ns() - start) / (double)count;
}

static inline int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline double median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, compare_numbers);
    return values[count / 2];
}

static inline void compare(const char *name, long (*block)(void), long (*floor)(void))
{
    double costs[ROUNDS], ratios[ROUNDS];
    block();
    for (int i = 0; i < ROUNDS; i++) {
        double floor_ns = ns_each(floor);
        costs[i] = ns_each(block);
        ratios[i] = costs[i] / floor_ns;
    }
    printf("%s %.1f %.3f\n", name, median(costs, ROUNDS), median(ratios, ROUNDS));
}
