/* TAU's instrumentation interface, measured by Perigee. See perigee-tau(3).
 *
 * The macros are live if PROFILING_ON, TRACING_ON or TAU_ENABLED is defined, as it is by
 * `pkg-config --cflags perigee-tau`. Otherwise they vanish, with their arguments; only TAU_METADATA
 * stays. PERIGEE_DISABLE takes all of them away.
 *
 * Which macros bring their own semicolon is as in TAU, since programs rely on that. */
#ifndef PERIGEE_TAU_H
#define PERIGEE_TAU_H

#include "Profile/PerigeeGroups.h"
#include "perigee.h"

#define TAU_EXCLUDE_PARENT_DATA 0
#define TAU_INCLUDE_PARENT_DATA 1
#define TAU_MAX_COUNTERS 33 /* the time, and the counters */

#ifdef __cplusplus
extern "C++" { /* programs include this among their C headers */
#include <string>
#endif

#ifndef PERIGEE_DISABLE
#include "Profile/PerigeeCalls.h"
#define TAU_METADATA(name, value) Tau_metadata(name, value);
#else
#define TAU_METADATA(name, value) perigee_metadata(name, value);
#endif

#if !defined(PERIGEE_DISABLE) && \
    (defined(PROFILING_ON) || defined(TRACING_ON) || defined(TAU_ENABLED))
/* Programs count on getting these from here. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "Profile/PerigeeScopes.h"
#define PERIGEE_TAU(code) code
#define PERIGEE_TAU_OR(code, otherwise) code
#define TAU_PROFILE_STMT(statement) statement;
#else
#define PERIGEE_TAU(code)
#define PERIGEE_TAU_OR(code, otherwise) otherwise
#define TAU_PROFILE_STMT(statement)
#endif

#ifdef __cplusplus
}
#endif

/* clang-format off */

/* With its semicolon, and without. */
#define PERIGEE_TAU_DO(call) PERIGEE_TAU(call;)
#define PERIGEE_TAU_CALL(call) PERIGEE_TAU_OR(call, ((void)0))

/* A group's name is its spelling, which only the outermost macro can see. */
#define PERIGEE_TAU_TIMER(name, type, mask, spelling) \
    perigee_tau_timer(perigee_tau_chars(name), perigee_tau_chars(type), mask, spelling)
#define PERIGEE_TAU_PHASE(name, type, mask, spelling) \
    perigee_tau_as_phase(PERIGEE_TAU_TIMER(name, type, mask, spelling))
#define PERIGEE_TAU_STATIC_SCOPE(handle, timer) \
    PERIGEE_TAU_STATIC(handle, timer) PERIGEE_TAU_SCOPE(handle)
#define PERIGEE_TAU_NEXT(count, timer) \
    perigee_tau_iteration(timer, __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED))
#define PERIGEE_TAU_NUMBERED(handle, count, timer) \
    static int count; void *handle = PERIGEE_TAU_NEXT(count, timer);
#define PERIGEE_TAU_NUMBERED_SCOPE(count, timer) \
    static int count; PERIGEE_TAU_SCOPE(PERIGEE_TAU_NEXT(count, timer))
#define PERIGEE_TAU_GLOBAL(function, timer) \
    void *function(void); \
    void *function(void) { PERIGEE_TAU_STATIC(perigee_handle, timer) return perigee_handle; }

/* ---- Timers by name ---- */

#define TAU_START(name) PERIGEE_TAU_CALL(Tau_start(perigee_tau_chars(name)))
#define TAU_STOP(name) PERIGEE_TAU_CALL(Tau_stop(perigee_tau_chars(name)))
#define TAU_STATIC_TIMER_START(name) TAU_START(name)
#define TAU_STATIC_TIMER_STOP(name) TAU_STOP(name)
#define TAU_STATIC_PHASE_START(name) \
    PERIGEE_TAU_CALL(perigee_tau_start_phase(perigee_tau_chars(name)))
#define TAU_STATIC_PHASE_STOP(name) TAU_STOP(name)
#define TAU_DYNAMIC_TIMER_START(name) \
    PERIGEE_TAU_DO(perigee_tau_start_next(perigee_tau_chars(name), 0))
#define TAU_DYNAMIC_TIMER_STOP(name) PERIGEE_TAU_DO(perigee_tau_stop_next(perigee_tau_chars(name)))
#define TAU_DYNAMIC_PHASE_START(name) \
    PERIGEE_TAU_DO(perigee_tau_start_next(perigee_tau_chars(name), 1))
#define TAU_DYNAMIC_PHASE_STOP(name) TAU_DYNAMIC_TIMER_STOP(name)

/* ---- Timers by handle ---- */

#define TAU_PROFILE_TIMER(var, name, type, group) \
    PERIGEE_TAU(PERIGEE_TAU_STATIC(var, PERIGEE_TAU_TIMER(name, type, group, #group)))
#define TAU_PROFILE_DECLARE_TIMER(var) PERIGEE_TAU(static void *var;)
#define TAU_PROFILE_CREATE_TIMER(var, name, type, group) \
    PERIGEE_TAU_DO(PERIGEE_TAU_ONCE(var, PERIGEE_TAU_TIMER(name, type, group, #group)))
#define TAU_PROFILE_TIMER_DYNAMIC(var, name, type, group) \
    PERIGEE_TAU(void *var = PERIGEE_TAU_TIMER(name, type, group, #group);)
#define TAU_PROFILE_CREATE_DYNAMIC_AUTO(var, name, type, group) \
    PERIGEE_TAU(PERIGEE_TAU_NUMBERED(var, var##_perigee_count, \
                                     PERIGEE_TAU_TIMER(name, type, group, #group)))
#define TAU_PROFILE_START(var) PERIGEE_TAU_DO(perigee_tau_start(var))
#define TAU_PROFILE_STOP(var) PERIGEE_TAU_DO(perigee_tau_stop(var))

#define TAU_PROFILER_CREATE(handle, name, type, group) \
    PERIGEE_TAU_DO(handle = PERIGEE_TAU_TIMER(name, type, group, #group))
#define TAU_PROFILER_START(handle) TAU_PROFILE_START(handle)
#define TAU_PROFILER_STOP(handle) TAU_PROFILE_STOP(handle)

#define TAU_PHASE_CREATE_STATIC(var, name, type, group) \
    PERIGEE_TAU(PERIGEE_TAU_STATIC(var##_perigee_phase, \
                                   PERIGEE_TAU_PHASE(name, type, group, #group)))
#define TAU_PHASE_CREATE_DYNAMIC(var, name, type, group) \
    PERIGEE_TAU(void *var##_perigee_phase = PERIGEE_TAU_PHASE(name, type, group, #group);)
#define TAU_PHASE_CREATE_DYNAMIC_AUTO(var, name, type, group) \
    PERIGEE_TAU(PERIGEE_TAU_NUMBERED(var##_perigee_phase, var##_perigee_phases, \
                                     PERIGEE_TAU_PHASE(name, type, group, #group)))
#define TAU_PHASE_START(var) TAU_PROFILE_START(var##_perigee_phase)
#define TAU_PHASE_STOP(var) TAU_PROFILE_STOP(var##_perigee_phase)

#define TAU_GLOBAL_TIMER(timer, name, type, group) \
    PERIGEE_TAU(PERIGEE_TAU_GLOBAL(timer##_perigee_global, \
                                   PERIGEE_TAU_TIMER(name, type, group, #group)))
#define TAU_GLOBAL_TIMER_EXTERNAL(timer) PERIGEE_TAU(extern void *timer##_perigee_global(void);)
#define TAU_GLOBAL_TIMER_START(timer) PERIGEE_TAU_DO(perigee_tau_push(timer##_perigee_global()))
#define TAU_GLOBAL_TIMER_STOP() PERIGEE_TAU_DO(perigee_tau_pop())
#define TAU_GLOBAL_PHASE(phase, name, type, group) \
    PERIGEE_TAU(PERIGEE_TAU_GLOBAL(phase##_perigee_global, \
                                   PERIGEE_TAU_PHASE(name, type, group, #group)))
#define TAU_GLOBAL_PHASE_EXTERNAL(phase) PERIGEE_TAU(extern void *phase##_perigee_global(void);)
#define TAU_GLOBAL_PHASE_START(phase) TAU_PROFILE_START(phase##_perigee_global())
#define TAU_GLOBAL_PHASE_STOP(phase) TAU_PROFILE_STOP(phase##_perigee_global())

#define TAU_PROFILE_TIMER_SET_NAME(var, name) \
    PERIGEE_TAU_DO(perigee_tau_set_text(var, PERIGEE_TAU_NAME, perigee_tau_chars(name)))
#define TAU_PROFILE_TIMER_SET_TYPE(var, type) \
    PERIGEE_TAU_DO(perigee_tau_set_text(var, PERIGEE_TAU_TYPE, perigee_tau_chars(type)))
#define TAU_PROFILE_TIMER_SET_GROUP_NAME(var, name) \
    PERIGEE_TAU_DO(perigee_tau_set_text(var, PERIGEE_TAU_GROUP_NAME, perigee_tau_chars(name)))
#define TAU_PROFILE_TIMER_SET_GROUP(var, mask) PERIGEE_TAU_DO(perigee_tau_set_mask(var, mask))
#define TAU_PROFILE_SET_GROUP_NAME(name) \
    TAU_PROFILE_TIMER_SET_GROUP_NAME(perigee_tau_running(), name)
#define TAU_PROFILE_TIMER_GET_NAME(var) PERIGEE_TAU_OR(perigee_tau_text(var, PERIGEE_TAU_NAME), "")
#define TAU_PROFILE_TIMER_GET_TYPE(var) PERIGEE_TAU_OR(perigee_tau_text(var, PERIGEE_TAU_TYPE), "")
#define TAU_PROFILE_TIMER_GET_GROUP_NAME(var) \
    PERIGEE_TAU_OR(perigee_tau_text(var, PERIGEE_TAU_GROUP_NAME), "")
#define TAU_PROFILE_TIMER_GET_GROUP(var) PERIGEE_TAU_OR(perigee_tau_mask(var), TAU_DISABLE)

/* ---- Timers that end with their block ---- */

#define TAU_PROFILE(name, type, group) \
    PERIGEE_TAU(PERIGEE_TAU_STATIC_SCOPE(PERIGEE_UNIQUE_NAME, \
                                         PERIGEE_TAU_TIMER(name, type, group, #group)))
#define TAU_PHASE(name, type, group) \
    PERIGEE_TAU(PERIGEE_TAU_STATIC_SCOPE(PERIGEE_UNIQUE_NAME, \
                                         PERIGEE_TAU_PHASE(name, type, group, #group)))

#ifdef __cplusplus
/* These have a blank before the number. */
#define TAU_DYNAMIC_PROFILE(name, type, group) \
    PERIGEE_TAU(PERIGEE_TAU_NUMBERED_SCOPE(PERIGEE_UNIQUE_NAME, \
        PERIGEE_TAU_TIMER(std::string(name) + ' ', type, group, #group)))
#define TAU_DYNAMIC_PHASE(name, type, group) \
    PERIGEE_TAU(PERIGEE_TAU_NUMBERED_SCOPE(PERIGEE_UNIQUE_NAME, \
        PERIGEE_TAU_PHASE(std::string(name) + ' ', type, group, #group)))
#define TAU_CT(object) PERIGEE_TAU_OR(perigee_tau_demangled(typeid(object).name()), std::string())
#define TAU_TYPE_STRING(var, text) PERIGEE_TAU(static std::string var((text));)
#endif

/* ---- Timers filed under keys ---- */

#define TAU_MAPPING_CREATE(name, type, key, group_name, thread) \
    PERIGEE_TAU_DO(perigee_tau_map(perigee_tau_chars(name), perigee_tau_chars(type), key, \
                                   perigee_tau_chars(group_name)))
#define TAU_MAPPING_OBJECT(handle) PERIGEE_TAU(void *handle;)
#define TAU_MAPPING_LINK(handle, key) PERIGEE_TAU_DO(handle = perigee_tau_mapped(key))
#define TAU_MAPPING_TIMER_CREATE(handle, name, type, mask, group_name) \
    PERIGEE_TAU_DO(handle = PERIGEE_TAU_TIMER(name, type, mask, perigee_tau_chars(group_name)))
#define TAU_MAPPING_PROFILE(handle) PERIGEE_TAU(PERIGEE_TAU_SCOPE(handle))
#define TAU_MAPPING_PROFILE_TIMER(timer, handle, thread) PERIGEE_TAU(void *timer = handle;)
#define TAU_MAPPING_PROFILE_START(timer, thread) PERIGEE_TAU_DO(perigee_tau_push(timer))
#define TAU_MAPPING_PROFILE_STOP(thread) PERIGEE_TAU_DO(perigee_tau_pop())
#define TAU_MAPPING(statement, key) \
    { \
        PERIGEE_TAU(PERIGEE_TAU_STATIC_SCOPE(PERIGEE_UNIQUE_NAME, \
                                             PERIGEE_TAU_TIMER(#statement, " ", key, #key))) \
        statement; \
    }

/* ---- Switches ---- */

#define TAU_ENABLE_INSTRUMENTATION() PERIGEE_TAU_DO(perigee_resume())
#define TAU_DISABLE_INSTRUMENTATION() PERIGEE_TAU_DO(perigee_pause())
#define TAU_ENABLE_GROUP(mask) PERIGEE_TAU_DO(perigee_tau_switch_mask(mask, 1))
#define TAU_DISABLE_GROUP(mask) PERIGEE_TAU_DO(perigee_tau_switch_mask(mask, 0))
#define TAU_ENABLE_GROUP_NAME(name) PERIGEE_TAU_CALL(perigee_tau_switch_group(name, 1))
#define TAU_DISABLE_GROUP_NAME(name) PERIGEE_TAU_CALL(perigee_tau_switch_group(name, 0))
#define TAU_ENABLE_ALL_GROUPS() PERIGEE_TAU_CALL(perigee_tau_switch_mask(TAU_DEFAULT, 1))
#define TAU_DISABLE_ALL_GROUPS() PERIGEE_TAU_CALL(perigee_tau_switch_mask(TAU_DEFAULT, 0))
#define TAU_GET_PROFILE_GROUP(name) PERIGEE_TAU_OR(perigee_tau_group(name), TAU_DISABLE)

/* ---- Events ---- */

#define TAU_REGISTER_EVENT(event, name) PERIGEE_TAU(PERIGEE_TAU_EVENT(event, name))
#define TAU_REGISTER_CONTEXT_EVENT(event, name) TAU_REGISTER_EVENT(event, name)
#define TAU_EVENT(event, value) PERIGEE_TAU_DO(perigee_tau_trigger(event, value, 0))
#define TAU_CONTEXT_EVENT(event, value) PERIGEE_TAU_DO(perigee_tau_trigger(event, value, 1))
#define TAU_TRIGGER_EVENT(name, value) \
    PERIGEE_TAU_CALL(perigee_tau_trigger(perigee_tau_event(perigee_tau_chars(name)), value, 0))
#define TAU_TRIGGER_CONTEXT_EVENT(name, value) \
    PERIGEE_TAU_CALL(perigee_tau_trigger(perigee_tau_event(perigee_tau_chars(name)), value, 1))
#define TAU_ENABLE_CONTEXT_EVENT(event) PERIGEE_TAU_DO(perigee_tau_switch_context(event, 1))
#define TAU_DISABLE_CONTEXT_EVENT(event) PERIGEE_TAU_DO(perigee_tau_switch_context(event, 0))
#define TAU_EVENT_SET_NAME(event, name) TAU_PROFILE_TIMER_SET_NAME(event, name)

#define TAU_TRACK_MEMORY_HERE() PERIGEE_TAU_CALL(perigee_tau_sample_memory(PERIGEE_TAU_HEAP))
#define TAU_TRACK_MEMORY_FOOTPRINT_HERE() \
    PERIGEE_TAU_CALL(perigee_tau_sample_memory(PERIGEE_TAU_FOOTPRINT))
#define TAU_TRACK_MEMORY_HEADROOM_HERE() \
    PERIGEE_TAU_CALL(perigee_tau_sample_memory(PERIGEE_TAU_HEADROOM))
#define TAU_ENABLE_TRACKING_MEMORY() PERIGEE_TAU_DO(perigee_tau_switch_memory(PERIGEE_TAU_HEAP, 1))
#define TAU_DISABLE_TRACKING_MEMORY() PERIGEE_TAU_DO(perigee_tau_switch_memory(PERIGEE_TAU_HEAP, 0))
#define TAU_ENABLE_TRACKING_MEMORY_HEADROOM() \
    PERIGEE_TAU_DO(perigee_tau_switch_memory(PERIGEE_TAU_HEADROOM, 1))
#define TAU_DISABLE_TRACKING_MEMORY_HEADROOM() \
    PERIGEE_TAU_DO(perigee_tau_switch_memory(PERIGEE_TAU_HEADROOM, 0))

/* ---- Metadata, snapshots and dumps ---- */

#define TAU_CONTEXT_METADATA(name, value) \
    PERIGEE_TAU_DO(perigee_tau_context_metadata(name, value, 0))
#define TAU_PHASE_METADATA(name, value) PERIGEE_TAU_DO(perigee_tau_context_metadata(name, value, 1))
#define TAU_METADATA_ITERATION(name, iteration, value) \
    PERIGEE_TAU_DO(perigee_tau_iteration_metadata(name, iteration, value))

#define TAU_PROFILE_SNAPSHOT(name) PERIGEE_TAU_DO(perigee_snapshot(name))
#define TAU_PROFILE_SNAPSHOT_1L(name, number) \
    PERIGEE_TAU_DO(perigee_tau_numbered_snapshot(name, number))
#define TAU_DB_DUMP() TAU_PROFILE_SNAPSHOT("dump")
#define TAU_DB_DUMP_INCR() TAU_DB_DUMP()
#define TAU_DB_DUMP_PREFIX(prefix) TAU_PROFILE_SNAPSHOT(prefix)
#define TAU_DUMP_FUNC_NAMES() TAU_PROFILE_SNAPSHOT("dump_functionnames")
#define TAU_DUMP_FUNC_VALS(names, count) \
    PERIGEE_TAU_DO(((void)(names), (void)(count), perigee_snapshot("sel_dump")))
#define TAU_DUMP_FUNC_VALS_INCR(names, count) TAU_DUMP_FUNC_VALS(names, count)

/* ---- Reading ---- */

#define TAU_GET_FUNC_NAMES(names, count) \
    PERIGEE_TAU_DO(perigee_tau_names(PERIGEE_TAU_TIMERS, &(names), &(count)))
#define TAU_GET_EVENT_NAMES(names, count) \
    PERIGEE_TAU_DO(perigee_tau_names(PERIGEE_TAU_EVENTS, &(names), &(count)))
#define TAU_GET_COUNTER_NAMES(names, count) TAU_PROFILER_GET_COUNTER_INFO(&(names), &(count))
#define TAU_PROFILER_GET_COUNTER_INFO(names, count) \
    PERIGEE_TAU_DO(perigee_tau_names(PERIGEE_TAU_METRICS, names, count))
#define TAU_GET_FUNC_VALS(names, count, exclusive, inclusive, calls, child_calls, metrics, width) \
    PERIGEE_TAU_DO(perigee_tau_timer_values(names, count, &(exclusive), &(inclusive), &(calls), \
                                            &(child_calls), &(metrics), &(width)))
#define TAU_GET_EVENT_VALS(names, count, samples, max, min, mean, sum_of_squares) \
    PERIGEE_TAU_DO(perigee_tau_event_values(names, count, &(samples), &(max), &(min), &(mean), \
                                            &(sum_of_squares)))
/* Programs pass an array, or its address. */
#define TAU_PROFILER_GET_EXCLUSIVE_VALUES(handle, values) \
    PERIGEE_TAU_DO(perigee_tau_read(handle, (double *)(values), NULL, NULL, NULL))
#define TAU_PROFILER_GET_INCLUSIVE_VALUES(handle, values) \
    PERIGEE_TAU_DO(perigee_tau_read(handle, NULL, (double *)(values), NULL, NULL))
#define TAU_PROFILER_GET_CALLS(handle, calls) \
    PERIGEE_TAU_DO(perigee_tau_read(handle, NULL, NULL, calls, NULL))
#define TAU_PROFILER_GET_CHILD_CALLS(handle, calls) \
    PERIGEE_TAU_DO(perigee_tau_read(handle, NULL, NULL, NULL, calls))

/* ---- The process and its threads ---- */

#define TAU_PROFILE_INIT(argc, argv) \
    PERIGEE_TAU_DO(perigee_tau_init(argc, (const char *const *)(argv)))
#define TAU_INIT(argc, argv) PERIGEE_TAU_DO(perigee_tau_init_and_remove(argc, argv))
#define TAU_PROFILE_EXIT(message) PERIGEE_TAU_DO(perigee_tau_exit(message))
#define TAU_REGISTER_THREAD() PERIGEE_TAU_DO(perigee_tau_place(PERIGEE_TAU_THREAD))
#define TAU_PROFILE_GET_NODE() PERIGEE_TAU_OR(perigee_tau_place(PERIGEE_TAU_NODE), (-1))
#define TAU_PROFILE_GET_CONTEXT() PERIGEE_TAU_OR(perigee_tau_place(PERIGEE_TAU_CONTEXT), (-1))
#define TAU_PROFILE_GET_THREAD() PERIGEE_TAU_OR(perigee_tau_place(PERIGEE_TAU_THREAD), (-1))
#define TAU_PROFILE_SET_NODE(node) PERIGEE_TAU_DO(Tau_set_node(node))
#define TAU_PROFILE_SET_CONTEXT(context) \
    PERIGEE_TAU_DO(perigee_tau_set_place(PERIGEE_TAU_CONTEXT, context))
#define TAU_PROFILE_SET_THREAD(thread) \
    PERIGEE_TAU_DO(perigee_tau_set_place(PERIGEE_TAU_THREAD, thread))

/* ---- Those that are not honoured, or only in part. Each warns once. ---- */

#define TAU_PROFILE_PARAM1L(value, key) PERIGEE_TAU_CALL(perigee_tau_parameter(value, key))
#define TAU_REGISTER_FORK(node, data) \
    PERIGEE_TAU_DO(((void)(node), (void)(data), perigee_tau_register_fork()))
#define TAU_DB_PURGE() \
    PERIGEE_TAU_DO((perigee_snapshot("purge"), perigee_tau_decline("TAU_DB_PURGE", \
        "nothing is zeroed, and the snapshot \"purge\" has the values to subtract")))
#define TAU_TRACK_MEMORY() PERIGEE_TAU_CALL(perigee_tau_track_memory(PERIGEE_TAU_HEAP))
#define TAU_TRACK_MEMORY_FOOTPRINT() \
    PERIGEE_TAU_CALL(perigee_tau_track_memory(PERIGEE_TAU_FOOTPRINT))
#define TAU_TRACK_MEMORY_HEADROOM() PERIGEE_TAU_CALL(perigee_tau_track_memory(PERIGEE_TAU_HEADROOM))
#define TAU_SET_INTERRUPT_INTERVAL(seconds) \
    PERIGEE_TAU_DO(((void)(seconds), perigee_tau_decline("TAU_SET_INTERRUPT_INTERVAL", \
        "the program is never interrupted")))
#define PERIGEE_TAU_KEEP_STATISTIC(event, call) \
    PERIGEE_TAU_DO(((void)(event), perigee_tau_decline(call, "an event keeps every statistic")))
#define TAU_EVENT_DISABLE_MIN(event) PERIGEE_TAU_KEEP_STATISTIC(event, "TAU_EVENT_DISABLE_MIN")
#define TAU_EVENT_DISABLE_MAX(event) PERIGEE_TAU_KEEP_STATISTIC(event, "TAU_EVENT_DISABLE_MAX")
#define TAU_EVENT_DISABLE_MEAN(event) PERIGEE_TAU_KEEP_STATISTIC(event, "TAU_EVENT_DISABLE_MEAN")
#define TAU_EVENT_DISABLE_STDDEV(event) \
    PERIGEE_TAU_KEEP_STATISTIC(event, "TAU_EVENT_DISABLE_STDDEV")
#define PERIGEE_TAU_NO_REPORT(call) \
    PERIGEE_TAU_DO(perigee_tau_decline(call, "`perigee report --view events` prints them"))
#define TAU_REPORT_STATISTICS() PERIGEE_TAU_NO_REPORT("TAU_REPORT_STATISTICS")
#define TAU_REPORT_THREAD_STATISTICS() PERIGEE_TAU_NO_REPORT("TAU_REPORT_THREAD_STATISTICS")

/* clang-format on */

#endif
