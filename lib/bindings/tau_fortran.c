/* TAU's Fortran subroutines. Arguments come by reference, and then the lengths of the strings. */
#define PROFILING_ON
#include <TAU.h>

#include "bindings/fortran_text.h"

/* Each compiler has one of four spellings. They are weak, since a program that is linked statically
 * may have stubs of its own. */
#define SPELLING(name, symbol, of) \
    extern __typeof__(of) name __asm__(symbol) __attribute__((weak, alias(#of))) EXPORTED;
#define EXPORT_AS(lower, UPPER, of)               \
    SPELLING(plain_##lower, "tau_" #lower, of)    \
    SPELLING(once_##lower, "tau_" #lower "_", of) \
    SPELLING(twice_##lower, "tau_" #lower "__", of) SPELLING(upper_##lower, "TAU_" #UPPER, of)
#define SUBROUTINE(lower, UPPER, ...)         \
    static void fortran_##lower(__VA_ARGS__); \
    EXPORT_AS(lower, UPPER, fortran_##lower)  \
    static void fortran_##lower(__VA_ARGS__)

/* ---- Strings and handles ---- */

typedef fortran_length_t length_t;
/* An array of two integers. */
typedef void *__attribute__((aligned(4), may_alias)) handle_t;

enum {
    LONGEST_TEXT = 4095
};

/* Without leading blanks, or the ampersands of continued lines and the blanks after them. It ends
 * at a control character. */
static char *clean(char *text, const char *raw, length_t length)
{
    size_t kept = 0;
    bool skips_blanks = true;
    for (length_t i = 0; i < length && kept < LONGEST_TEXT; i++) {
        if ((unsigned char)raw[i] < ' ' || raw[i] == '\x7f')
            break;
        skips_blanks = raw[i] == '&' || (skips_blanks && raw[i] == ' ');
        if (!skips_blanks)
            text[kept++] = raw[i];
    }
    text[kept] = '\0';
    return text;
}

/* Valid until the function returns. */
#define TEXT(raw, length) clean(__builtin_alloca(LESSER(length, LONGEST_TEXT) + 1), raw, length)

/* ---- By name. One that needs no cleaning is compared where it is. ---- */

static NEVER_INLINE void start_slowly(const char *name, length_t length)
{
    const char *text = TEXT(name, length);
    if (!begin_by_content_at(perigee_core_thread, text, name))
        Tau_start(text);
}

SUBROUTINE(start, START, const char *name, length_t length)
{
    if (UNLIKELY(!begin_bytes_quickly(perigee_core_thread, name, length)))
        start_slowly(name, length);
}

static NEVER_INLINE void stop_slowly(const char *name, length_t length)
{
    Tau_stop(TEXT(name, length));
}

SUBROUTINE(stop, STOP, const char *name, length_t length)
{
    if (UNLIKELY(!end_bytes_quickly(perigee_core_thread, name, length)))
        stop_slowly(name, length);
}

EXPORT_AS(static_timer_start, STATIC_TIMER_START, fortran_start)
EXPORT_AS(static_timer_stop, STATIC_TIMER_STOP, fortran_stop)
EXPORT_AS(static_phase_stop, STATIC_PHASE_STOP, fortran_stop)

SUBROUTINE(static_phase_start, STATIC_PHASE_START, const char *name, length_t length)
{
    perigee_tau_start_phase(TEXT(name, length));
}

/* TAU ignores the first argument of these, and counts for itself. */
SUBROUTINE(dynamic_timer_start, DYNAMIC_TIMER_START, const int *ignored, const char *name,
           length_t length)
{
    (void)ignored;
    perigee_tau_start_next(TEXT(name, length), false);
}

SUBROUTINE(dynamic_phase_start, DYNAMIC_PHASE_START, const int *ignored, const char *name,
           length_t length)
{
    (void)ignored;
    perigee_tau_start_next(TEXT(name, length), true);
}

SUBROUTINE(dynamic_timer_stop, DYNAMIC_TIMER_STOP, const int *ignored, const char *name,
           length_t length)
{
    (void)ignored;
    perigee_tau_stop_next(TEXT(name, length));
}

EXPORT_AS(dynamic_phase_stop, DYNAMIC_PHASE_STOP, fortran_dynamic_timer_stop)

/* ---- By handle ---- */

static NEVER_INLINE void *timer_named(const char *name, length_t length)
{
    return perigee_tau_timer(TEXT(name, length), "", TAU_DEFAULT, "TAU_DEFAULT");
}

/* "GROUP>name" gives a group. That is one word, so that "a => b" and "x > 0" stay names. */
static NEVER_INLINE void *timer_in_group(const char *name, length_t length)
{
    char *text = TEXT(name, length);
    size_t end = strcspn(text, "> <=-[{(");
    if (!end || text[end] != '>' || !text[end + 1])
        return timer_named(name, length);
    text[end] = '\0';
    return perigee_tau_timer(text + end + 1, "", perigee_tau_group(text), text);
}

SUBROUTINE(profile_timer, PROFILE_TIMER, handle_t *timer, const char *name, length_t length)
{
    if (UNLIKELY(!*timer))
        *timer = timer_in_group(name, length);
}

SUBROUTINE(profile_timer_dynamic, PROFILE_TIMER_DYNAMIC, handle_t *timer, const char *name,
           length_t length)
{
    *timer = timer_in_group(name, length);
}

SUBROUTINE(phase_create_static, PHASE_CREATE_STATIC, handle_t *phase, const char *name,
           length_t length)
{
    if (!*phase)
        *phase = perigee_tau_as_phase(timer_named(name, length));
}

SUBROUTINE(phase_create_dynamic, PHASE_CREATE_DYNAMIC, handle_t *phase, const char *name,
           length_t length)
{
    *phase = perigee_tau_as_phase(timer_named(name, length));
}

SUBROUTINE(profile_dynamic_iter, PROFILE_DYNAMIC_ITER, const int *iteration, handle_t *timer,
           const char *name, length_t length)
{
    *timer = perigee_tau_iteration(timer_named(name, length), *iteration);
}

SUBROUTINE(phase_dynamic_iter, PHASE_DYNAMIC_ITER, const int *iteration, handle_t *phase,
           const char *name, length_t length)
{
    *phase = perigee_tau_iteration(perigee_tau_as_phase(timer_named(name, length)), *iteration);
}

SUBROUTINE(profile_start, PROFILE_START, const handle_t *timer)
{
    perigee_tau_start(*timer);
}

SUBROUTINE(profile_stop, PROFILE_STOP, const handle_t *timer)
{
    perigee_tau_stop(*timer);
}

EXPORT_AS(phase_start, PHASE_START, fortran_profile_start)
EXPORT_AS(phase_stop, PHASE_STOP, fortran_profile_stop)

/* ---- Events ---- */

SUBROUTINE(register_event, REGISTER_EVENT, handle_t *event, const char *name, length_t length)
{
    if (!*event)
        *event = perigee_tau_event(TEXT(name, length));
}

EXPORT_AS(register_context_event, REGISTER_CONTEXT_EVENT, fortran_register_event)

SUBROUTINE(event, EVENT, const handle_t *event, const double *value)
{
    perigee_tau_trigger(*event, *value, false);
}

SUBROUTINE(context_event, CONTEXT_EVENT, const handle_t *event, const double *value)
{
    perigee_tau_trigger(*event, *value, true);
}

SUBROUTINE(profile_param_1l, PROFILE_PARAM_1L, const char *key, const int *value, length_t length)
{
    perigee_tau_parameter(*value, TEXT(key, length));
}

/* ---- The rest ---- */

SUBROUTINE(metadata, METADATA, const char *name, const char *value, length_t name_length,
           length_t value_length)
{
    Tau_metadata(TEXT(name, name_length), TEXT(value, value_length));
}

SUBROUTINE(profile_snapshot, PROFILE_SNAPSHOT, const char *name, length_t length)
{
    perigee_snapshot(TEXT(name, length));
}

SUBROUTINE(profile_snapshot_1l, PROFILE_SNAPSHOT_1L, const char *name, const int *number,
           length_t length)
{
    perigee_tau_numbered_snapshot(TEXT(name, length), *number);
}

SUBROUTINE(enable_group_name, ENABLE_GROUP_NAME, const char *name, length_t length)
{
    perigee_tau_switch_group(TEXT(name, length), true);
}

SUBROUTINE(disable_group_name, DISABLE_GROUP_NAME, const char *name, length_t length)
{
    perigee_tau_switch_group(TEXT(name, length), false);
}

SUBROUTINE(profile_set_node, PROFILE_SET_NODE, const int *node)
{
    Tau_set_node(*node);
}

SUBROUTINE(profile_set_context, PROFILE_SET_CONTEXT, const int *context)
{
    perigee_tau_set_place(PERIGEE_TAU_CONTEXT, *context);
}

SUBROUTINE(profile_exit, PROFILE_EXIT, const char *message, length_t length)
{
    perigee_tau_exit(TEXT(message, length));
}

SUBROUTINE(set_interrupt_interval, SET_INTERRUPT_INTERVAL,
           const int *seconds){TAU_SET_INTERRUPT_INTERVAL(*seconds)}

/* Those without arguments do what the macro of the same name does. */
#define AS_IN_C(lower, UPPER)      \
    SUBROUTINE(lower, UPPER, void) \
    {                              \
        TAU_##UPPER();             \
    }

AS_IN_C(register_thread, REGISTER_THREAD) AS_IN_C(db_dump, DB_DUMP)
    AS_IN_C(enable_instrumentation, ENABLE_INSTRUMENTATION)
        AS_IN_C(disable_instrumentation, DISABLE_INSTRUMENTATION)
            AS_IN_C(enable_all_groups, ENABLE_ALL_GROUPS)
                AS_IN_C(disable_all_groups, DISABLE_ALL_GROUPS) AS_IN_C(track_memory, TRACK_MEMORY)
                    AS_IN_C(track_memory_here, TRACK_MEMORY_HERE) AS_IN_C(track_memory_footprint,
                                                                          TRACK_MEMORY_FOOTPRINT)
                        AS_IN_C(track_memory_footprint_here, TRACK_MEMORY_FOOTPRINT_HERE)
                            AS_IN_C(track_memory_headroom, TRACK_MEMORY_HEADROOM)
                                AS_IN_C(track_memory_headroom_here, TRACK_MEMORY_HEADROOM_HERE)
                                    AS_IN_C(enable_tracking_memory, ENABLE_TRACKING_MEMORY)
                                        AS_IN_C(disable_tracking_memory, DISABLE_TRACKING_MEMORY)

                                            EXPORT_AS(profile_init, PROFILE_INIT,
                                                      fortran_register_thread)
