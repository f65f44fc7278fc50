/* Uses the macros of <TAU.h>, one family for each name on the command line. It is C89 and C++98. */
/* clang-format off */
#include <TAU.h>

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

TAU_GLOBAL_TIMER_EXTERNAL(whole)
TAU_GLOBAL_TIMER(whole, "global", "", TAU_USER)
TAU_GLOBAL_PHASE_EXTERNAL(stage)
TAU_GLOBAL_PHASE(stage, "global phase", "", TAU_USER)

static void by_name(const char *name)
{
    if (*name)
        TAU_START(name);
    else
        abort();
    TAU_STATIC_TIMER_STOP(name);
}

static void timers(void)
{
    int i;
    char name[] = "own 0";
    for (i = 0; i < 3; i++) {
        TAU_PROFILE_TIMER(first, name, "int (void)", TAU_USER1 | TAU_IO)
        TAU_PROFILE_TIMER_DYNAMIC(each, name + 1, "", TAU_DEFAULT)
        TAU_PROFILE_START(first)
        TAU_PROFILE_START(each)
        by_name("named");
        TAU_PROFILE_STOP(each)
        TAU_PROFILE_STOP(first)
        name[4]++;
    }
    by_name("own 0");
    {
        TAU_PROFILE("scoped", " ", TAU_USER)
        TAU_PROFILE_DECLARE_TIMER(late)
        TAU_PROFILE_CREATE_TIMER(late, "old", "old", TAU_USER)
        TAU_PROFILE_SET_GROUP_NAME("running")
        TAU_PROFILE_TIMER_SET_NAME(late, "new")
        TAU_PROFILE_TIMER_SET_TYPE(late, "type")
        TAU_PROFILE_TIMER_SET_GROUP(late, TAU_FFT)
        TAU_PROFILE_TIMER_SET_GROUP_NAME(late, "group")
        TAU_PROFILE_START(late)
        TAU_GLOBAL_TIMER_START(whole)
        TAU_GLOBAL_TIMER_STOP()
        by_name("named");
        TAU_PROFILE_STOP(late)
        printf("%s,%s,%s,%lu\n", TAU_PROFILE_TIMER_GET_NAME(late), TAU_PROFILE_TIMER_GET_TYPE(late),
               TAU_PROFILE_TIMER_GET_GROUP_NAME(late), TAU_PROFILE_TIMER_GET_GROUP(late));
    }
}

static void phases(void)
{
    int var;
    for (var = 0; var < 2; var++) {
        TAU_PHASE("scoped", "", TAU_USER)
        TAU_PHASE_CREATE_STATIC(var, "static", "", TAU_USER)
        TAU_PHASE_CREATE_DYNAMIC(own, var ? "second" : "first", "", TAU_USER)
        TAU_PHASE_CREATE_DYNAMIC_AUTO(automatic, "auto phase", "", TAU_USER)
        TAU_PROFILE_CREATE_DYNAMIC_AUTO(timer, "auto", "", TAU_USER)
        TAU_PHASE_START(var) TAU_PHASE_STOP(var)
        TAU_PHASE_START(own) TAU_PHASE_STOP(own)
        TAU_PHASE_START(automatic) TAU_PHASE_STOP(automatic)
        TAU_PROFILE_START(timer) TAU_PROFILE_STOP(timer)
        TAU_GLOBAL_PHASE_START(stage) TAU_GLOBAL_PHASE_STOP(stage)
        TAU_DYNAMIC_TIMER_START("timer") TAU_DYNAMIC_TIMER_STOP("timer")
        TAU_DYNAMIC_PHASE_START("phase") TAU_DYNAMIC_PHASE_STOP("phase")
        TAU_STATIC_TIMER_START("static");
        TAU_STOP("static");
        TAU_STATIC_PHASE_START("named");
        TAU_STATIC_PHASE_STOP("named");
    }
}

static void mapping(void)
{
    int runs = 0;
    TAU_MAPPING_OBJECT(linked)
    TAU_MAPPING_OBJECT(direct)
    TAU_MAPPING_CREATE("replaced", "", 42, "keys", 0)
    TAU_MAPPING_CREATE("keyed", "", 42, "keys", 0)
    TAU_MAPPING_TIMER_CREATE(direct, "direct", "", TAU_USER, "handles")
    TAU_MAPPING_LINK(linked, 42)
    {
        TAU_MAPPING_PROFILE(linked)
        TAU_MAPPING_PROFILE_TIMER(copy, direct, 0)
        TAU_MAPPING_PROFILE_START(copy, 0)
        TAU_MAPPING_PROFILE_STOP(0)
        TAU_MAPPING(runs++, TAU_USER)
    }
    printf("%d\n", runs);
}

static void one_of_each_group(void)
{
    {
        TAU_PROFILE("default", "", TAU_DEFAULT)
    }
    {
        TAU_PROFILE("user", "", TAU_USER)
    }
    {
        TAU_PROFILE("io", "", TAU_IO)
    }
    {
        TAU_PROFILE("mine", "", TAU_GET_PROFILE_GROUP("mine"))
    }
    {
        TAU_PROFILE("never", "", TAU_DISABLE)
    }
    by_name("named");
}

/* Each state is held for another power of two, so a count tells which of them a timer ran in. */
static void hold(int rounds)
{
    while (rounds--)
        one_of_each_group();
}

static void groups(void)
{
    TAU_DISABLE_GROUP(TAU_USER)
    hold(1);
    TAU_ENABLE_GROUP_NAME("TAU_USER");
    TAU_DISABLE_GROUP_NAME("mine");
    hold(2);
    TAU_DISABLE_ALL_GROUPS();
    hold(4);
    TAU_ENABLE_GROUP(TAU_IO)
    hold(8);
    TAU_ENABLE_ALL_GROUPS();
    TAU_DISABLE_GROUP_NAME("TAU_USER");
    hold(16);
    TAU_DISABLE_INSTRUMENTATION()
    hold(32);
    TAU_ENABLE_INSTRUMENTATION()
    TAU_ENABLE_GROUP(TAU_USER)
    hold(64);
}

static void events(void)
{
    TAU_REGISTER_EVENT(plain, "old")
    TAU_REGISTER_CONTEXT_EVENT(placed, "placed")
    TAU_EVENT_SET_NAME(plain, "plain")
    TAU_START("around");
    TAU_EVENT(plain, 2)
    TAU_TRIGGER_EVENT("old", 6);
    TAU_DISABLE_CONTEXT_EVENT(placed)
    TAU_CONTEXT_EVENT(placed, 9)
    TAU_ENABLE_CONTEXT_EVENT(placed)
    TAU_CONTEXT_EVENT(placed, 1)
    TAU_TRIGGER_CONTEXT_EVENT("placed", 5);
    TAU_STOP("around");
}

static void memory(void)
{
    char *block;
    TAU_TRACK_MEMORY_HERE();
    block = (char *)malloc(32 << 20);
    memset(block, 1, 32 << 20);
    __asm__ volatile("" : : "r"(block) : "memory");
    TAU_DISABLE_TRACKING_MEMORY()
    TAU_DISABLE_TRACKING_MEMORY_HEADROOM()
    TAU_TRACK_MEMORY_HERE();
    TAU_TRACK_MEMORY_HEADROOM_HERE();
    TAU_ENABLE_TRACKING_MEMORY()
    TAU_ENABLE_TRACKING_MEMORY_HEADROOM()
    TAU_TRACK_MEMORY_HERE();
    TAU_TRACK_MEMORY_FOOTPRINT_HERE();
    TAU_TRACK_MEMORY_HEADROOM_HERE();
    free(block);
}

static void notes(void)
{
    TAU_PHASE("phase", "", TAU_USER)
    by_name("timer");
    TAU_START("timer");
    TAU_CONTEXT_METADATA("a", "context")
    TAU_PHASE_METADATA("b", "phase")
    TAU_METADATA_ITERATION("c", 7, "first")
    TAU_METADATA_ITERATION("c", 7, "second")
    TAU_PROFILE_SNAPSHOT("plain")
    TAU_PROFILE_SNAPSHOT_1L("step", 5)
    TAU_DB_DUMP()
    TAU_DB_DUMP_INCR()
    TAU_DB_DUMP_PREFIX("prefix")
    TAU_DUMP_FUNC_NAMES()
    TAU_DUMP_FUNC_VALS(NULL, 0)
    TAU_DUMP_FUNC_VALS_INCR(NULL, 0)
    TAU_PROFILE_EXIT("done")
    TAU_STOP("timer");
    by_name("after");
}

static void reading(void)
{
#ifdef PROFILING_ON
    const char **names, **metrics;
    double **excl, **incl, *max, *min, *mean, *squares, own[TAU_MAX_COUNTERS], all[TAU_MAX_COUNTERS];
    int count, width, *calls, *children;
    long own_calls, own_children;
    void *outer;
    TAU_PROFILER_CREATE(outer, "outer", "type", TAU_USER)
    TAU_PROFILER_START(outer)
    by_name("inner");
    TAU_START("inner");
    usleep(20000);
    TAU_STOP("inner");
    TAU_TRIGGER_EVENT("event", 3);
    TAU_TRIGGER_EVENT("event", 4);

    TAU_GET_FUNC_NAMES(names, count)
    TAU_GET_FUNC_VALS(names, count, excl, incl, calls, children, metrics, width)
    printf("%d %s %s %d %d %d %d %s\n", count, names[0], names[1], calls[0], calls[1], children[0],
           width, metrics[0]);
    printf("%f %f %f\n", excl[0][0], incl[0][0], incl[1][0]);
    TAU_PROFILER_STOP(outer)
    TAU_PROFILER_GET_EXCLUSIVE_VALUES(outer, own)
    TAU_PROFILER_GET_INCLUSIVE_VALUES(outer, &all)
    TAU_PROFILER_GET_CALLS(outer, &own_calls)
    TAU_PROFILER_GET_CHILD_CALLS(outer, &own_children)
    printf("%f %f %f\n", own[0], all[0], incl[1][0]);
    TAU_GET_COUNTER_NAMES(metrics, width)
    TAU_GET_EVENT_NAMES(names, count)
    TAU_GET_EVENT_VALS(names, count, calls, max, min, mean, squares)
    printf("%ld %ld %s %d %s %d %g %g %g %g\n", own_calls, own_children, metrics[0], count,
           names[0], calls[0], max[0], min[0], mean[0], squares[0]);
#endif
}

static void *on_thread(void *unused)
{
    TAU_REGISTER_THREAD()
    TAU_DYNAMIC_TIMER_START("step") TAU_DYNAMIC_TIMER_STOP("step")
    printf("%d %d %d\n", TAU_PROFILE_GET_NODE(), TAU_PROFILE_GET_CONTEXT(),
           TAU_PROFILE_GET_THREAD());
    return unused;
}

static void threads(void)
{
    int i;
    TAU_PROFILE_SET_NODE(0) TAU_PROFILE_SET_CONTEXT(0) TAU_PROFILE_SET_THREAD(0)
    for (i = 0; i < 2; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, on_thread, NULL);
        pthread_join(thread, NULL);
    }
}

static void declined(void)
{
    int i;
    TAU_REGISTER_EVENT(event, "event")
    for (i = 0; i < 2; i++) {
        TAU_PROFILE_SET_NODE(3) TAU_PROFILE_SET_CONTEXT(3) TAU_PROFILE_SET_THREAD(3)
        TAU_EVENT_DISABLE_MIN(event) TAU_EVENT_DISABLE_MAX(event)
        TAU_EVENT_DISABLE_MEAN(event) TAU_EVENT_DISABLE_STDDEV(event)
        TAU_REPORT_STATISTICS() TAU_REPORT_THREAD_STATISTICS()
        TAU_SET_INTERRUPT_INTERVAL(1) TAU_DB_PURGE()
        TAU_TRACK_MEMORY();
        TAU_TRACK_MEMORY_FOOTPRINT();
        TAU_TRACK_MEMORY_HEADROOM();
        TAU_PROFILE_PARAM1L(5, "size");
    }
    if (fork() == 0) {
        TAU_REGISTER_FORK(1, TAU_EXCLUDE_PARENT_DATA)
        TAU_REGISTER_FORK(1, TAU_INCLUDE_PARENT_DATA)
        phases();
        groups();
        _exit(0);
    }
    wait(&i);
    printf("%d\n", i);
}

static void misuse(void)
{
    TAU_MAPPING_OBJECT(missing)
    TAU_START(NULL);
    TAU_STOP("unknown");
    TAU_PROFILE_START((void *)123456789)
    TAU_PROFILE_STOP(NULL)
    TAU_GLOBAL_TIMER_STOP()
    TAU_START("outer");
    TAU_MAPPING_LINK(missing, 7)
    TAU_MAPPING_PROFILE_START(missing, 0)
    TAU_MAPPING_PROFILE_STOP(0)
    TAU_START("inner");
    TAU_STOP("outer");
}

#define CASE(name)                   \
    if (strcmp(argv[1], #name) == 0) \
    name()

int main(int argc, char **argv)
{
    TAU_PROFILE_INIT(argc, argv)
    TAU_INIT(&argc, &argv)
    TAU_PROFILE_STMT(errno = EDOM)
    CASE(timers);
    CASE(phases);
    CASE(mapping);
    CASE(one_of_each_group);
    CASE(groups);
    CASE(events);
    CASE(memory);
    CASE(notes);
    CASE(reading);
    CASE(threads);
    CASE(declined);
    CASE(misuse);
    TAU_PROFILE_STMT(if (errno != EDOM) return 2)
    return argc != 2 || argv[2];
}
