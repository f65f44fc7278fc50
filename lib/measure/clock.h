/* The clock of all measurements. Its ticks become seconds only when a profile is read. */
#pragma once

#include "format/image.h"
#include "support/system.h"

/* Not ordered against the instructions around it, which is what makes it cheap. */
ALWAYS_INLINE uint64_t cycle_counter(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
#error "Perigee runs on x86-64 and AArch64"
#endif
}

/* One instant, read before it is known which clock will be used. */
struct instant {
    uint64_t cycles;
    int64_t monotonic_ns, wall_ns;
};

extern enum clock_kind chosen_clock;

void clock_choose(void);

static inline uint64_t clock_ticks(void)
{
    return chosen_clock == CLOCK_KIND_MONOTONIC ? (uint64_t)clock_ns(CLOCK_MONOTONIC)
                                                : cycle_counter();
}

/* The length of a tick, judged from `start` to now. Set-up work. */
double clock_ns_per_tick(const struct image_stamp *start);

/* These are safe in a signal handler. */
struct instant instant_now(void);
struct image_stamp stamp_of(struct instant instant);
