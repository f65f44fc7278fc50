/* What include/perigee.f90 declares, under the names that Fortran compilers on Linux give it. */
#include <perigee.h>

#include "bindings/fortran_text.h"

static NEVER_INLINE void begin_slowly(const char *text, size_t length)
{
    FROM_FORTRAN(name, text, length);
    if (!begin_by_content_at(perigee_core_thread, name, text))
        perigee_begin(name);
}

EXPORTED void perigee_f_begin_(const char *text, fortran_length_t padded)
{
    size_t length = without_padding(text, padded);
    if (UNLIKELY(!begin_bytes_quickly(perigee_core_thread, text, length)))
        begin_slowly(text, length);
}

static NEVER_INLINE void call_by_name(void (*function)(const char *), const char *text,
                                      size_t length)
{
    FROM_FORTRAN(name, text, length);
    function(name);
}

EXPORTED void perigee_f_end_(const char *text, fortran_length_t padded)
{
    size_t length = without_padding(text, padded);
    if (UNLIKELY(!end_bytes_quickly(perigee_core_thread, text, length)))
        call_by_name(perigee_end, text, length);
}

EXPORTED perigee_region_t perigee_f_region_in_group_(const char *text, const char *group_text,
                                                     fortran_length_t length,
                                                     fortran_length_t group_length)
{
    FROM_FORTRAN(name, text, length);
    FROM_FORTRAN(group, group_text, group_length);
    return perigee_region(name, group);
}

EXPORTED perigee_region_t perigee_f_region_(const char *text, fortran_length_t length)
{
    return perigee_f_region_in_group_(text, "", length, 0);
}

#define WITH_NAME(symbol, function)                                                \
    EXPORTED void perigee_f_##symbol##_(const char *text, fortran_length_t length) \
    {                                                                              \
        call_by_name(function, text, length);                                      \
    }

WITH_NAME(phase_begin, perigee_phase_begin)
WITH_NAME(snapshot, perigee_snapshot)
WITH_NAME(group_disable, perigee_group_disable)
WITH_NAME(group_enable, perigee_group_enable)

#define WITH_NAME_AND_VALUE(symbol, function, type)                          \
    EXPORTED void perigee_f_##symbol##_(const char *text, const type *value, \
                                        fortran_length_t length)             \
    {                                                                        \
        FROM_FORTRAN(name, text, length);                                    \
        function(name, *value);                                              \
    }

WITH_NAME_AND_VALUE(iteration_4, perigee_phase_begin_iteration, int32_t)
WITH_NAME_AND_VALUE(iteration_8, perigee_phase_begin_iteration, int64_t)
WITH_NAME_AND_VALUE(event_8, perigee_event, double)

WITH_NAME_AND_VALUE(event_integer, perigee_event, int32_t)
WITH_NAME_AND_VALUE(context_event_8, perigee_context_event, double)

WITH_NAME_AND_VALUE(context_event_integer, perigee_context_event, int32_t)
WITH_NAME_AND_VALUE(metadata_integer_4, perigee_metadata_integer, int32_t)
WITH_NAME_AND_VALUE(metadata_integer_8, perigee_metadata_integer, int64_t)
WITH_NAME_AND_VALUE(metadata_number, perigee_metadata_number, double)
WITH_NAME_AND_VALUE(metadata_boolean, perigee_metadata_boolean, int32_t)

/* By its bits, since converting a denormal or a signalling NaN raises a flag, or traps. */
static double widened(const float *value)
{
    uint32_t bits;
    memcpy(&bits, value, sizeof bits);
    uint32_t exponent = bits >> 23 & 0xff;
    if (exponent == 0xff)
        return INFINITY; /* either is refused */
    return exponent ? *value : (bits >> 31 ? -0x1p-149 : 0x1p-149) * (bits & 0x7fffff);
}

#define WITH_NAME_AND_FLOAT(symbol, function)                                 \
    EXPORTED void perigee_f_##symbol##_(const char *text, const float *value, \
                                        fortran_length_t length)              \
    {                                                                         \
        FROM_FORTRAN(name, text, length);                                     \
        function(name, widened(value));                                       \
    }

WITH_NAME_AND_FLOAT(event_4, perigee_event)
WITH_NAME_AND_FLOAT(context_event_4, perigee_context_event)

EXPORTED void perigee_f_metadata_(const char *key_text, const char *value_text,
                                  fortran_length_t key_length, fortran_length_t value_length)
{
    FROM_FORTRAN(key, key_text, key_length);
    FROM_FORTRAN(value, value_text, value_length);
    perigee_metadata(key, value);
}

EXPORTED int perigee_f_read_region_(const char *text, perigee_region_values_t *values,
                                    fortran_length_t length)
{
    FROM_FORTRAN(name, text, length);
    return perigee_read_region(name, values);
}

EXPORTED int perigee_f_read_event_(const char *text, perigee_event_values_t *values,
                                   fortran_length_t length)
{
    FROM_FORTRAN(name, text, length);
    return perigee_read_event(name, values);
}

EXPORTED int perigee_f_read_counter_(const char *text, const char *counter_text,
                                     uint64_t *inclusive, uint64_t *exclusive,
                                     fortran_length_t length, fortran_length_t counter_length)
{
    FROM_FORTRAN(name, text, length);
    FROM_FORTRAN(counter, counter_text, counter_length);
    return perigee_read_counter(name, counter, inclusive, exclusive);
}
