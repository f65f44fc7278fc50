/* What the macros of <TAU.h> expand to. Programs should use the macros, or the Tau_ functions.
 * The promises at the top of <perigee.h> hold for all of these. */
#ifndef PERIGEE_TAU_CALLS_H
#define PERIGEE_TAU_CALLS_H

#include "../perigee.h"
#include "PerigeeGroups.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Those that programs declare for themselves ---- */

/* Start and stop the timer of this name, as perigee_begin and perigee_end do. A new one is in the
 * group TAU_USER. */
PERIGEE_API void Tau_start(const char *name);
PERIGEE_API void Tau_stop(const char *name);
/* A process is known by its rank. Any other number than that, or 0, gets a warning. */
PERIGEE_API void Tau_set_node(int node);
/* As perigee_metadata, except that the first value of a key stays, as it does under TAU. */
PERIGEE_API void Tau_metadata(const char *name, const char *value);

/* ---- Timers. A handle is a number, and never followed; NULL is no timer. ---- */

/* A timer is found by its name. The first call fixes its type, mask and group. */
PERIGEE_API void *perigee_tau_timer(const char *name, const char *type, TauGroup_t mask,
                                    const char *group);
/* Makes the timer a phase, and returns it. */
PERIGEE_API void *perigee_tau_as_phase(void *timer);
/* The handle of one iteration of a timer, which is reported as "name[iteration]". */
PERIGEE_API void *perigee_tau_iteration(void *timer, int iteration);

/* As perigee_enter and perigee_leave. */
PERIGEE_API void perigee_tau_start(void *timer);
PERIGEE_API void perigee_tau_stop(void *timer);
/* A start, and a stop that ends the innermost timer. They pair up even if it is filtered out. */
PERIGEE_API void perigee_tau_push(void *timer);
PERIGEE_API void perigee_tau_pop(void);
/* As Tau_start, and makes the timer a phase. */
PERIGEE_API void perigee_tau_start_phase(const char *name);
/* Start and stop the next iteration of a name. Each thread numbers them from 0. */
PERIGEE_API void perigee_tau_start_next(const char *name, int is_phase);
PERIGEE_API void perigee_tau_stop_next(const char *name);
/* The calling thread's innermost open timer, or NULL. */
PERIGEE_API void *perigee_tau_running(void);

enum perigee_tau_attribute {
    PERIGEE_TAU_NAME,
    PERIGEE_TAU_TYPE,
    PERIGEE_TAU_GROUP_NAME
};

/* Changes what is reported of a timer or event. It is still found by its first name. A null handle
 * or text, or an empty name, is ignored with a warning. */
PERIGEE_API void perigee_tau_set_text(void *timer, enum perigee_tau_attribute which,
                                      const char *text);
/* Never NULL, and valid until the process ends. */
PERIGEE_API const char *perigee_tau_text(void *timer, enum perigee_tau_attribute which);
/* A new mask switches the timer on or off at once. That of no timer reads TAU_DISABLE. */
PERIGEE_API void perigee_tau_set_mask(void *timer, TauGroup_t mask);
PERIGEE_API TauGroup_t perigee_tau_mask(void *timer);

/* Makes a timer whose mask is `key`, and files it under that, in place of any other. */
PERIGEE_API void perigee_tau_map(const char *name, const char *type, TauGroup_t key,
                                 const char *group);
/* The timer that is filed under `key`; else NULL, with a warning. */
PERIGEE_API void *perigee_tau_mapped(TauGroup_t key);

/* ---- Groups ---- */

/* The constant of this name, or else a bit that is allotted to it. */
PERIGEE_API TauGroup_t perigee_tau_group(const char *name);
/* Enable or disable bits, for all threads: those of a mask, or of a name. TAU_MESSAGE also switches
 * the MPI calls. */
PERIGEE_API void perigee_tau_switch_mask(TauGroup_t mask, int is_on);
PERIGEE_API void perigee_tau_switch_group(const char *name, int is_on);
/* Obeys "--profile a+b", and returns the place of that option, or 0. */
PERIGEE_API int perigee_tau_init(int argc, const char *const *argv);
/* The same, and takes the option out. */
PERIGEE_API void perigee_tau_init_and_remove(int *argc, char ***argv);

/* ---- Events ---- */

/* The handle of the event of this name, the same on every call. */
PERIGEE_API void *perigee_tau_event(const char *name);
/* As perigee_event, or with `has_context` as perigee_context_event. */
PERIGEE_API void perigee_tau_trigger(void *event, double value, int has_context);
/* While this is off, the event's values are kept without their contexts. */
PERIGEE_API void perigee_tau_switch_context(void *event, int is_on);
/* Adds the value to the context event `key`, and warns once that time is not split by it. */
PERIGEE_API void perigee_tau_parameter(long value, const char *key);

enum perigee_tau_memory {
    PERIGEE_TAU_HEAP,
    PERIGEE_TAU_FOOTPRINT,
    PERIGEE_TAU_HEADROOM
};

/* Adds the present value to the events that TAU has for it, unless that kind is switched off. */
PERIGEE_API void perigee_tau_sample_memory(enum perigee_tau_memory which);
/* Takes one sample, and warns that no more will follow. */
PERIGEE_API void perigee_tau_track_memory(enum perigee_tau_memory which);
/* The heap and the footprint share one switch. */
PERIGEE_API void perigee_tau_switch_memory(enum perigee_tau_memory which, int is_on);

/* ---- Reading. Lists, and each row and name in them, come from malloc. ---- */

enum perigee_tau_list {
    PERIGEE_TAU_TIMERS,
    PERIGEE_TAU_EVENTS,
    PERIGEE_TAU_METRICS
};

/* The names so far, in the order of their making. The first metric is "TIME". */
PERIGEE_API void perigee_tau_names(enum perigee_tau_list which, const char ***names, int *count);
/* The calling thread's values for `count` timers, by timer and then by metric. Times are in
 * microseconds. A timer that it has not entered has zeros, and a counter that it lacks is NaN. */
PERIGEE_API void perigee_tau_timer_values(const char *const *names, int count, double ***exclusive,
                                          double ***inclusive, int **calls, int **child_calls,
                                          const char ***metrics, int *metric_count);
/* The same for events. */
PERIGEE_API void perigee_tau_event_values(const char *const *names, int count, int **samples,
                                          double **max, double **min, double **mean,
                                          double **sum_of_squares);
/* Fills those that are not NULL. The first two have room for each metric. */
PERIGEE_API void perigee_tau_read(void *timer, double *exclusive, double *inclusive, long *calls,
                                  long *child_calls);

/* ---- The run ---- */

enum perigee_tau_place {
    PERIGEE_TAU_NODE,
    PERIGEE_TAU_CONTEXT,
    PERIGEE_TAU_THREAD
};

/* The caller's rank, 0, or its thread's number; -1 on a thread that is not recorded. */
PERIGEE_API int perigee_tau_place(enum perigee_tau_place which);
/* Changes nothing. Warns unless `number` is the caller's anyway, or is node 0. */
PERIGEE_API void perigee_tau_set_place(enum perigee_tau_place which, int number);
/* Warns, once, that a forked child is not measured. */
PERIGEE_API void perigee_tau_register_fork(void);
/* Stops the calling thread's timers, keeps the message as metadata, and saves the live image. It
 * does not exit. */
PERIGEE_API void perigee_tau_exit(const char *message);
/* As perigee_snapshot, under "NAME NUMBER". */
PERIGEE_API void perigee_tau_numbered_snapshot(const char *name, int number);
/* As Tau_metadata, under "NAME in call N of TIMER", for the innermost timer or phase. */
PERIGEE_API void perigee_tau_context_metadata(const char *name, const char *value, int of_phase);
/* As Tau_metadata, under "NAME_|_ITERATION". */
PERIGEE_API void perigee_tau_iteration_metadata(const char *name, int iteration, const char *value);
/* Warns, once, that `call` is not honoured, and says what happens instead. */
PERIGEE_API void perigee_tau_decline(const char *call, const char *instead);

#ifdef __cplusplus
}
#endif

#endif
