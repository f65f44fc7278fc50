/* Perigee: time the regions of your own program.
 *
 * Link with -lperigee, or with -lperigee-mpi -lperigee to time MPI calls too. Nothing needs to be
 * initialised or finalised: the profile is written when the program ends, however it ends.
 *
 * Every call here may be made from any thread, at any time from the first constructor to the last
 * exit handler. None fails, blocks on another rank, or changes errno. A misuse costs one line on
 * standard error. Strings are copied, and compared by content. In a forked child all do nothing.
 * A signal handler may enter and leave regions; perigee(3) lists the calls that it must avoid.
 *
 * Define PERIGEE_DISABLE to compile all of it away: arguments are then not evaluated, and no
 * library is needed. See perigee(3).
 */
#ifndef PERIGEE_H
#define PERIGEE_H

#include <stdint.h>

/* A region's handle. It is valid on every thread until the process ends. 0 is no region, and
 * entering or leaving that does nothing. */
typedef uint32_t perigee_region_t;

/* What a thread has measured of a region so far, over all the paths that lead to it. */
typedef struct {
    uint64_t calls, child_calls;
    double inclusive_s, exclusive_s;
} perigee_region_values_t;

/* The values that a thread has given an event. The deviation is that of the population. */
typedef struct {
    uint64_t count;
    double min, max, mean, stddev;
} perigee_event_values_t;

#ifndef PERIGEE_DISABLE

#ifdef __cplusplus
extern "C" {
#endif

/* Calls through the GOT rather than the PLT, which saves a jump. */
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 6
#define PERIGEE_API __attribute__((visibility("default"), nothrow, noplt))
#elif defined(__GNUC__)
#define PERIGEE_API __attribute__((visibility("default"), nothrow))
#else
#define PERIGEE_API
#endif

/* Begins a region inside the one that this thread has open. Regions nest, and may recurse. */
PERIGEE_API void perigee_begin(const char *name);

/* Ends the innermost open region of that name, on this thread. Regions left open inside it end
 * with it; an end without a begin is ignored. Either slip is reported, once for each name. */
PERIGEE_API void perigee_end(const char *name);

/* The handle of the region with this name, the same on every call; 0 if `name` is NULL or empty.
 * `group` may be NULL. A region keeps the first group that it is given. */
PERIGEE_API perigee_region_t perigee_region(const char *name, const char *group);

/* As perigee_begin and perigee_end, without looking up the name. The two styles may be mixed. */
PERIGEE_API void perigee_enter(perigee_region_t region);
PERIGEE_API void perigee_leave(perigee_region_t region);

/* A phase is a region that has a flat profile of its own in the report. Phases nest, in each other
 * and in regions, and end as regions do. */
PERIGEE_API void perigee_phase_begin(const char *name);
PERIGEE_API void perigee_phase_end(const char *name);

/* Begins one iteration of a phase, which perigee_phase_end ends. It is kept apart from the others,
 * as "name[iteration]". Past the first 128, neighbours are kept together in ever wider
 * ranges, so that memory grows only with the logarithm of their number. */
PERIGEE_API void perigee_phase_begin_iteration(const char *name, int64_t iteration);

/* Adds a value to the count, minimum, maximum, mean and deviation that this thread keeps under the
 * name. One that is not finite is ignored, with a warning. */
PERIGEE_API void perigee_event(const char *name, double value);
/* The same, and also keeps them apart for each call path from which it is called. */
PERIGEE_API void perigee_context_event(const char *name, double value);

/* Keeps all that this process's threads have measured so far under a name, which need not be new.
 * Snapshots may take a sixteenth of PERIGEE_MAX_MEMORY; later ones are ignored, with a warning. */
PERIGEE_API void perigee_snapshot(const char *name);

/* Between these, no thread of the process counts or times the regions and MPI calls that it begins.
 * Those already open go on, and so do events. They do not nest. */
PERIGEE_API void perigee_pause(void);
PERIGEE_API void perigee_resume(void);

/* The same for the regions of one group, such as "MPI", including those that are yet to be made.
 * Their time goes to the region around them. A region in the groups "a|b" is off if either is. */
PERIGEE_API void perigee_group_disable(const char *group);
PERIGEE_API void perigee_group_enable(const char *group);

/* These read what the calling thread has measured, open calls included; recursion counts once.
 * They return 1, or 0 with all values 0 if it has measured no such thing. `name` may be that of an
 * MPI function, and `counter` is as in PERIGEE_COUNTERS. */
PERIGEE_API int perigee_read_region(const char *name, perigee_region_values_t *values);
PERIGEE_API int perigee_read_counter(const char *name, const char *counter, uint64_t *inclusive,
                                     uint64_t *exclusive);
PERIGEE_API int perigee_read_event(const char *name, perigee_event_values_t *values);

/* Adds a term to the record of the run. A key of the data dictionary, such as
 * "application.version", sets that term; any other becomes "custom.<key>". The last value that a
 * rank gives wins, and ranks may differ. Credentials in a value are masked. */
PERIGEE_API void perigee_metadata(const char *key, const char *value);
PERIGEE_API void perigee_metadata_integer(const char *key, int64_t value);
PERIGEE_API void perigee_metadata_number(const char *key, double value);
PERIGEE_API void perigee_metadata_boolean(const char *key, int value);

/* As perigee_begin, and returns the handle for perigee_leave. The macros below are built on it. */
PERIGEE_API perigee_region_t perigee_scope_begin(const char *name);

#ifdef __cplusplus
}
#endif

#define PERIGEE_JOIN_(a, b) a##b
#define PERIGEE_JOIN(a, b) PERIGEE_JOIN_(a, b)
#ifdef __COUNTER__
#define PERIGEE_UNIQUE_NAME PERIGEE_JOIN(perigee_scope_, __COUNTER__)
#else
#define PERIGEE_UNIQUE_NAME PERIGEE_JOIN(perigee_scope_, __LINE__)
#endif

/* PERIGEE_SCOPE(name) times the rest of the enclosing block, however that is left, except by
 * longjmp. It is a declaration. In C it needs the cleanup attribute of GCC and Clang. */
#ifdef __cplusplus

class perigee_scope
{
  public:
    explicit perigee_scope(const char *name) : region_(perigee_scope_begin(name))
    {
    }
    ~perigee_scope()
    {
        perigee_leave(region_);
    }

  private:
    perigee_scope(const perigee_scope &);
    perigee_scope &operator=(const perigee_scope &);
    perigee_region_t region_;
};

#define PERIGEE_SCOPE(name) const perigee_scope PERIGEE_UNIQUE_NAME(name)

#else

static __inline__ void perigee_scope_end(const perigee_region_t *region)
{
    perigee_leave(*region);
}

#define PERIGEE_SCOPE(name)                             \
    __attribute__((cleanup(perigee_scope_end), unused)) \
    const perigee_region_t PERIGEE_UNIQUE_NAME = perigee_scope_begin(name)

#endif

#else /* PERIGEE_DISABLE */

#include <string.h>

/* Uses an argument, as far as warnings go, without evaluating it. */
#define PERIGEE_UNUSED(argument) ((void)(0 ? ((void)(argument), 0) : 0))

#define perigee_begin(name) PERIGEE_UNUSED(name)
#define perigee_end(name) PERIGEE_UNUSED(name)
#define perigee_region(name, group) \
    (PERIGEE_UNUSED(name), PERIGEE_UNUSED(group), (perigee_region_t)0)
#define perigee_enter(region) PERIGEE_UNUSED(region)
#define perigee_leave(region) PERIGEE_UNUSED(region)
#define perigee_phase_begin(name) PERIGEE_UNUSED(name)
#define perigee_phase_end(name) PERIGEE_UNUSED(name)
#define perigee_phase_begin_iteration(name, iteration) \
    (PERIGEE_UNUSED(name), PERIGEE_UNUSED(iteration))
#define perigee_event(name, value) (PERIGEE_UNUSED(name), PERIGEE_UNUSED(value))
#define perigee_context_event(name, value) perigee_event(name, value)
#define perigee_snapshot(name) PERIGEE_UNUSED(name)
#define perigee_pause() ((void)0)
#define perigee_resume() ((void)0)
#define perigee_group_disable(group) PERIGEE_UNUSED(group)
#define perigee_group_enable(group) PERIGEE_UNUSED(group)
#define perigee_read_region(name, values) \
    (PERIGEE_UNUSED(name), (void)memset(values, 0, sizeof *(values)), 0)
#define perigee_read_event(name, values) perigee_read_region(name, values)
#define perigee_read_counter(name, counter, inclusive, exclusive)         \
    (PERIGEE_UNUSED(counter), (void)perigee_read_region(name, inclusive), \
     perigee_read_region(name, exclusive))
#define perigee_metadata(key, value) (PERIGEE_UNUSED(key), PERIGEE_UNUSED(value))
#define perigee_metadata_integer(key, value) perigee_metadata(key, value)
#define perigee_metadata_number(key, value) perigee_metadata(key, value)
#define perigee_metadata_boolean(key, value) perigee_metadata(key, value)
#define PERIGEE_SCOPE(name) PERIGEE_UNUSED(name)

#endif

/* Times the rest of the function, under the function's name. */
#define PERIGEE_FUNCTION() PERIGEE_SCOPE(__func__)

#endif
