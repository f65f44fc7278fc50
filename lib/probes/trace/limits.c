#include "probes/trace/limits.h"

#include "measure/warn.h"
#include "probes/trace/output.h"
#include "support/settings.h"

#include <math.h>
#include <string.h>

/* A tick has no known length yet, so the window is by the monotonic clock, read only this often. */
#define TICKS_BETWEEN_LOOKS (1 << 14)

static struct {
    char *region;
    int64_t inside;
    bool was_ever_wanted;
    bool has_window, is_in_window;
    int64_t from_ns, to_ns;
    uint64_t next_look;
} limits;

static int64_t ns_after_start(double seconds)
{
    return image_header->start.monotonic_ns + (int64_t)(fmin(seconds, 1e9) * NS_PER_SECOND);
}

void trace_limits_read(void)
{
    const char *region = setting_text(SETTING_TRACE_REGION);
    limits.region = region ? text_copy(region) : NULL;
    double from, to;
    limits.has_window = parse_span(setting_text(SETTING_TRACE_WINDOW), &from, &to);
    if (limits.has_window) {
        limits.from_ns = ns_after_start(from);
        limits.to_ns = ns_after_start(to);
    }
}

bool trace_has_limits(void)
{
    return limits.region || limits.has_window;
}

bool trace_is_limited_to(const char *region_name)
{
    return limits.region && region_name && strcmp(region_name, limits.region) == 0;
}

void trace_limits_count(int entries)
{
    __atomic_add_fetch(&limits.inside, entries, __ATOMIC_RELAXED);
}

static bool is_in_window(uint64_t tick)
{
    if (tick >= LOAD(limits.next_look)) {
        int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
        STORE(limits.is_in_window, now_ns >= limits.from_ns && now_ns < limits.to_ns);
        STORE(limits.next_look, now_ns < limits.to_ns ? tick + TICKS_BETWEEN_LOOKS : UINT64_MAX);
    }
    return LOAD(limits.is_in_window);
}

bool trace_is_wanted(uint64_t tick)
{
    bool is_wanted = output_is_open() && !is_paused() && (!limits.region || LOAD(limits.inside)) &&
                     (!limits.has_window || is_in_window(tick));
    if (is_wanted && !LOAD(limits.was_ever_wanted))
        STORE(limits.was_ever_wanted, true);
    return is_wanted;
}

void trace_limits_warn(void)
{
    if (LOAD(limits.was_ever_wanted) || !output_is_open())
        return;
    if (limits.region)
        warn("a rank's trace is empty: it was in no region \"%.200s\"%s", limits.region,
             limits.has_window ? " during PERIGEE_TRACE_WINDOW" : "");
    else if (limits.has_window)
        warn("a rank's trace is empty: it made no call during PERIGEE_TRACE_WINDOW");
}
