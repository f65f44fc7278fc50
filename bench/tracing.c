/* What a trace costs. Flushes are rare and long, so unlike the other benchmarks this one sums all
 * of its blocks. It prints "case ns ratio". */
#include "timing.h"

#include <perigee.h>
#include <string.h>

enum {
    BLOCKS = 250,

    REGIONS = 200,
};

static perigee_region_t handles[REGIONS];

static long empty(void)
{
    for (int i = 0; i < BLOCK; i++) {
        perigee_enter(handles[0]);
        perigee_leave(handles[0]);
    }
    return BLOCK;
}

static uint64_t random_number(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 33;
}

/* For the size on disk: regions in no order, with up to a microsecond in and between them. */
static long irregular(void)
{
    for (int i = 0; i < 2 * BLOCK; i++) {
        static perigee_region_t region;
        region = i % 2 ? region : handles[random_number() % REGIONS];
        (i % 2 ? perigee_leave : perigee_enter)(region);
        for (uint64_t steps = random_number() % 500; steps--;)
            __asm__ volatile("" : : "r"(random_number()));
    }
    return BLOCK;
}

int main(int argc, char **argv)
{
    long (*block)(void) = argc > 1 && strcmp(argv[1], "irregular") == 0 ? irregular : empty;
    for (int i = 0; i < REGIONS; i++) {
        char name[24];
        snprintf(name, sizeof name, "solver_stage_%04d", i);
        handles[i] = perigee_region(name, NULL);
    }
    double floor_ns = 0, ns = 0;
    for (int i = 0; i < BLOCKS; i++) {
        floor_ns += ns_each(two_clock_reads);
        ns += ns_each(block);
    }
    printf("%s %.1f %.3f\n", block == empty ? "empty" : "irregular", ns / BLOCKS, ns / floor_ns);
    return EXIT_SUCCESS;
}
