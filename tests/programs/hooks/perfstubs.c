/* Uses a tool as PerfStubs does: by looking its functions up in the process. */
#define _GNU_SOURCE
#include "../cases.h"

#include <dlfcn.h>
#include <stdint.h>

#define HOOK(result, name, parameters) ((result(*) parameters)dlsym(RTLD_DEFAULT, "ps_tool_" #name))
#define PLAIN(name) HOOK(void, name, (void))
#define WITH(name) HOOK(void, name, (const void *))

static void measure(void)
{
    void *outer = HOOK(void *, timer_create, (const char *))("outer [{a.c} {3}]");
    void *items = HOOK(void *, create_counter, (const char *))("items");
    WITH(timer_start)(outer);
    for (int i = 0; i < 2; i++) {
        HOOK(void, dynamic_phase_start, (const char *, int))("step", i);
        WITH(start_string)("inner");
        HOOK(void, sample_counter, (void *, double))(items, 10 + 10 * i);
        PLAIN(stop_current)();
        WITH(start_string)("last");
        HOOK(void, set_parameter, (const char *, int64_t))("size", 64);
        WITH(stop_string)("last");
        HOOK(void, dynamic_phase_stop, (const char *, int))("step", i);
    }
    PLAIN(pause_measurement)();
    WITH(start_string)("unseen");
    PLAIN(stop_current)();
    PLAIN(resume_measurement)();
    WITH(timer_stop)(outer);
    HOOK(void, set_metadata, (const char *, const char *))("mesh", "fine");
    PLAIN(dump_data)();
}

static void print_answers(void)
{
    struct {
        unsigned timers, threads, metrics;
        char **names, **metric_names;
        double *values;
    } timers;
    WITH(get_timer_data)(&timers);
    CHECK(timers.threads == 1 && timers.metrics == 3);
    for (unsigned i = 0; i < timers.timers; i++) {
        const double *values = &timers.values[3 * i];
        CHECK(values[1] > 0 && values[2] >= 0 && values[2] <= values[1]);
        printf("%s: %s %g\n", timers.names[i], timers.metric_names[0], values[0]);
    }
    WITH(free_timer_data)(&timers);

    struct {
        unsigned counters, threads;
        char **names;
        double *samples, *total, *min, *max, *squares;
    } counters;
    WITH(get_counter_data)(&counters);
    printf("%s: %g %g %g %g %g\n", *counters.names, *counters.samples, *counters.total,
           *counters.min, *counters.max, *counters.squares);
    WITH(free_counter_data)(&counters);

    struct {
        unsigned count;
        char **names, **values;
    } metadata;
    WITH(get_metadata)(&metadata);
    CHECK(metadata.count == 1);
    printf("%s: %s\n", *metadata.names, *metadata.values);
    WITH(free_metadata)(&metadata);
}

int main(void)
{
    printf("Found ps_tool_initialize(), registering tool\n"); /* as older releases do */
    PLAIN(initialize)();
    PLAIN(register_thread)();
    measure();
    print_answers();
    PLAIN(finalize)();
    return 0;
}
