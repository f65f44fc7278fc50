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

PERIGEE_API void perigee_tau_start(void *timer);
PERIGEE_API void perigee_tau_stop(void *timer);
/* The stop ends the innermost timer. After this start, that holds for one that is filtered out. */
PERIGEE_API void perigee_tau_push(void *timer);
PERIGEE_API void perigee_tau_pop(void);
PERIGEE_API void perigee_tau_start_phase(const char *name);
/* Each thread numbers the iterations of a name from 0. */
PERIGEE_API void perigee_tau_start_next(const char *name, int is_phase);
PERIGEE_API void perigee_tau_stop_next(const char *name);
/* The calling thread's innermost open timer, or NULL. */
PERIGEE_API void *perigee_tau_running(void);

enum perigee_tau_attribute {
    PERIGEE_TAU_NAME,
    PERIGEE_TAU_TYPE,
    PERIGEE_TAU_GROUP_NAME
};

PERIGEE_API void perigee_tau_set_text(void *timer, enum perigee_tau_attribute which,
                                      const char *text);
/* Never NULL, and valid until the process ends. */
PERIGEE_API const char *perigee_tau_text(void *timer, enum perigee_tau_attribute which);
PERIGEE_API void perigee_tau_set_mask(void *timer, TauGroup_t mask);
PERIGEE_API TauGroup_t perigee_tau_mask(void *timer);

/* Makes a timer whose mask is `key`, and files it under that, in place of any other. */
PERIGEE_API void perigee_tau_map(const char *name, const char *type, TauGroup_t key,
                                 const char *group);
PERIGEE_API void *perigee_tau_mapped(TauGroup_t key);

/* ---- Groups ---- */

/* The constant of this name, or else a bit that is allotted to it. */
PERIGEE_API TauGroup_t perigee_tau_group(const char *name);
PERIGEE_API void perigee_tau_switch_mask(TauGroup_t mask, int is_on);
PERIGEE_API void perigee_tau_switch_group(const char *name, int is_on);
/* Obeys "--profile a+b", and returns the place of that option, or 0. */
PERIGEE_API int perigee_tau_init(int argc, const char *const *argv);
/* The same, and takes the option out. */
PERIGEE_API void perigee_tau_init_and_remove(int *argc, char ***argv);

/* ---- Events ---- */

PERIGEE_API void *perigee_tau_event(const char *name);
PERIGEE_API void perigee_tau_trigger(void *event, double value, int has_context);
PERIGEE_API void perigee_tau_switch_context(void *event, int is_on);
PERIGEE_API void perigee_tau_parameter(long value, const char *key);

enum perigee_tau_memory {
    PERIGEE_TAU_HEAP,
    PERIGEE_TAU_FOOTPRINT,
    PERIGEE_TAU_HEADROOM
};

PERIGEE_API void perigee_tau_sample_memory(enum perigee_tau_memory which);
/* Takes one sample, and warns that no more will follow. */
PERIGEE_API void perigee_tau_track_memory(enum perigee_tau_memory which);
PERIGEE_API void perigee_tau_switch_memory(enum perigee_tau_memory which, int is_on);

/* ---- Reading. Lists, and each row and name in them, come from malloc. ---- */

enum perigee_tau_list {
    PERIGEE_TAU_TIMERS,
    PERIGEE_TAU_EVENTS,
    PERIGEE_TAU_METRICS
};

PERIGEE_API void perigee_tau_names(enum perigee_tau_list which, const char ***names, int *count);
PERIGEE_API void perigee_tau_timer_values(const char *const *names, int count, double ***exclusive,
                                          double ***inclusive, int **calls, int **child_calls,
                                          const char ***metrics, int *metric_count);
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

/* -1 on a thread that is not recorded. */
PERIGEE_API int perigee_tau_place(enum perigee_tau_place which);
PERIGEE_API void perigee_tau_set_place(enum perigee_tau_place which, int number);
PERIGEE_API void perigee_tau_register_fork(void);
PERIGEE_API void perigee_tau_exit(const char *message);
PERIGEE_API void perigee_tau_numbered_snapshot(const char *name, int number);
PERIGEE_API void perigee_tau_context_metadata(const char *name, const char *value, int of_phase);
PERIGEE_API void perigee_tau_iteration_metadata(const char *name, int iteration, const char *value);
/* Warns, once, that `call` is not honoured, and says what happens instead. */
PERIGEE_API void perigee_tau_decline(const char *call, const char *instead);

#ifdef __cplusplus
}
#endif

#endif
