#include "measure/clock.h"

#include "support/settings.h"

enum clock_kind chosen_clock;

void clock_choose(void)
{
#if defined(__x86_64__)
    const enum clock_kind counter = CLOCK_KIND_TSC;
#else
    const enum clock_kind counter = CLOCK_KIND_CNTVCT;
#endif
    bool may_count = text_equal(setting_text(SETTING_CLOCK), "auto") && cycle_counter_is_trusted();
    chosen_clock = may_count ? counter : CLOCK_KIND_MONOTONIC;
}

struct instant instant_now(void)
{
    /* An interrupt between the two clocks would skew every time, so the closest pair is taken. */
    struct instant best = {0};
    uint64_t least_gap = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t before = cycle_counter();
        int64_t monotonic_ns = clock_ns(CLOCK_MONOTONIC);
        uint64_t after = cycle_counter();
        if (after - before <= least_gap) {
            least_gap = after - before;
            best = (struct instant){after, monotonic_ns, 0};
        }
    }
    best.wall_ns = clock_ns(CLOCK_REALTIME);
    return best;
}

struct image_stamp stamp_of(struct instant instant)
{
    bool is_monotonic = chosen_clock == CLOCK_KIND_MONOTONIC;
    return (struct image_stamp){is_monotonic ? (uint64_t)instant.monotonic_ns : instant.cycles,
                                instant.monotonic_ns, instant.wall_ns};
}

double clock_ns_per_tick(const struct image_stamp *start)
{
    struct image_stamp now = stamp_of(instant_now());
    return (double)(now.monotonic_ns - start->monotonic_ns) /
           (double)GREATER(now.tick - start->tick, 1);
}
