/* TAU's calls by which a program reads its own measurements. Times are in microseconds. */
#include <TAU.h>

#include "bindings/tau_registry.h"
#include "probes/counters/counters.h"
#include "support/sanitizers.h"

#include <errno.h>
#include <limits.h>

_Static_assert(TAU_MAX_COUNTERS == 1 + IMAGE_MOST_COUNTERS, "the time, and each counter");

/* Zeroed, for the program to free. NULL if there is no memory. */
static void *list_of(int count, size_t size)
{
    int saved_errno = errno;
    void *list = calloc((size_t)GREATER(count, 1), size);
    errno = saved_errno;
    return list;
}

/* Gives the program a result, through a pointer of its own. */
#define HAND_OUT(pointer, value) \
    (*(pointer) = (value), mark_initialised(pointer, sizeof *(pointer)))

static void hand_out_row(double *row, const double *values, int width)
{
    for (int i = 0; row && i < width; i++)
        HAND_OUT(&row[i], values[i]);
}

static int clamped(uint64_t count)
{
    return (int)LESSER(count, INT_MAX);
}

/* ---- Names ---- */

/* The name at or after `*at` in the list, in the order of making; NULL past the last. */
static const char *next_name(enum perigee_tau_list which, uint32_t *at)
{
    if (which == PERIGEE_TAU_METRICS)
        return (*at)++ == 0 ? "TIME" : counter_name(*at - 2);
    for (const struct region *region; (region = region_numbered(REGION_FIRST_USER + (*at)++));) {
        const struct tau_entry *entry = tau_entry_numbered(region->number);
        if (entry && (which == PERIGEE_TAU_TIMERS ? LOAD(entry->is_timer) : LOAD(entry->is_event)))
            return region->name;
    }
    return NULL;
}

void perigee_tau_names(enum perigee_tau_list which, const char ***names, int *count)
{
    static void *cache;
    bool is_recorded = thread_attach() != NULL;
    __typeof__(perigee_tau_names) *other = is_recorded ? NULL : forward_target(__func__, &cache);
    if (other)
        return other(which, names, count);
    /* The time is a metric even where nothing is measured. */
    int room = !is_recorded && which == PERIGEE_TAU_METRICS;
    for (uint32_t at = 0; is_recorded && next_name(which, &at);)
        room++;
    HAND_OUT(names, list_of(room, sizeof **names));
    HAND_OUT(count, 0);
    for (uint32_t at = 0; *names && *count < room; ++*count) {
        const char *name = next_name(which, &at);
        char *copy = name ? list_of(clamped(strlen(name) + 1), 1) : NULL;
        if (!copy)
            break;
        (*names)[*count] = memcpy(copy, name, strlen(name) + 1);
    }
}

/* ---- Timers ---- */

struct reading {
    perigee_region_values_t region;
    double exclusive[TAU_MAX_COUNTERS], inclusive[TAU_MAX_COUNTERS];
};

static struct reading read_timer(const char *name, const char *const *metrics, int metric_count)
{
    struct reading reading = {0};
    perigee_read_region(name, &reading.region);
    reading.exclusive[0] = reading.region.exclusive_s * 1e6;
    reading.inclusive[0] = reading.region.inclusive_s * 1e6;
    for (int m = 1; reading.region.calls && m < metric_count; m++) {
        uint64_t inclusive, exclusive;
        bool is_measured = perigee_read_counter(name, metrics[m], &inclusive, &exclusive);
        reading.exclusive[m] = is_measured ? (double)exclusive : NAN;
        reading.inclusive[m] = is_measured ? (double)inclusive : NAN;
    }
    return reading;
}

static void add_row(double **rows, int at, const double *values, int width)
{
    if (rows)
        hand_out_row(rows[at] = list_of(width, sizeof *values), values, width);
}

void perigee_tau_timer_values(const char *const *names, int count, double ***exclusive,
                              double ***inclusive, int **calls, int **child_calls,
                              const char ***metrics, int *metric_count)
{
    perigee_tau_names(PERIGEE_TAU_METRICS, metrics, metric_count);
    HAND_OUT(exclusive, list_of(count, sizeof **exclusive));
    HAND_OUT(inclusive, list_of(count, sizeof **inclusive));
    HAND_OUT(calls, list_of(count, sizeof **calls));
    HAND_OUT(child_calls, list_of(count, sizeof **child_calls));
    for (int i = 0; i < count && *calls && *child_calls; i++) {
        struct reading reading = read_timer(names ? names[i] : NULL, *metrics, *metric_count);
        add_row(*exclusive, i, reading.exclusive, *metric_count);
        add_row(*inclusive, i, reading.inclusive, *metric_count);
        (*calls)[i] = clamped(reading.region.calls);
        (*child_calls)[i] = clamped(reading.region.child_calls);
    }
}

void perigee_tau_read(void *timer, double *exclusive, double *inclusive, long *calls,
                      long *child_calls)
{
    struct thread_state *thread = thread_attach();
    const struct tau_entry *entry = thread ? tau_entry_of(thread, timer) : NULL;
    const char *metrics[TAU_MAX_COUNTERS];
    int width = 1;
    while (thread && width < TAU_MAX_COUNTERS && (metrics[width] = counter_name(width - 1)))
        width++;
    struct reading reading = read_timer(entry ? entry->region->name : NULL, metrics, width);
    hand_out_row(exclusive, reading.exclusive, width);
    hand_out_row(inclusive, reading.inclusive, width);
    if (calls)
        HAND_OUT(calls, (long)reading.region.calls);
    if (child_calls)
        HAND_OUT(child_calls, (long)reading.region.child_calls);
    if (!thread)
        FORWARD(perigee_tau_read, (void)0, timer, exclusive, inclusive, calls, child_calls);
}

/* ---- Events ---- */

void perigee_tau_event_values(const char *const *names, int count, int **samples, double **max,
                              double **min, double **mean, double **sum_of_squares)
{
    HAND_OUT(samples, list_of(count, sizeof **samples));
    HAND_OUT(max, list_of(count, sizeof **max));
    HAND_OUT(min, list_of(count, sizeof **min));
    HAND_OUT(mean, list_of(count, sizeof **mean));
    HAND_OUT(sum_of_squares, list_of(count, sizeof **sum_of_squares));
    /* A square may overflow, and the program may trap on that. */
    fenv_t floating_point;
    feholdexcept(&floating_point);
    for (int i = 0; i < count && *samples && *max && *min && *mean && *sum_of_squares; i++) {
        perigee_event_values_t event;
        perigee_read_event(names ? names[i] : NULL, &event);
        (*samples)[i] = clamped(event.count);
        (*max)[i] = event.max;
        (*min)[i] = event.min;
        (*mean)[i] = event.mean;
        (*sum_of_squares)[i] =
            (double)event.count * (event.stddev * event.stddev + event.mean * event.mean);
    }
    fesetenv(&floating_point);
}
