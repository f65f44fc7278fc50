/* Jansson, and the two things that it refuses: invalid UTF-8, and numbers that are not finite. */
#pragma once

#include "support/text.h"

#include <jansson.h>
#include <math.h>

#define JSON_STYLE JSON_REAL_PRECISION(12)

/* NULL becomes null. */
static inline json_t *json_text(const char *text)
{
    AUTO_FREE char *printable = text ? text_printable(text, KEEP_LINE_BREAKS) : NULL;
    return printable ? json_string(printable) : json_null();
}

/* NAN, for what was not measured, becomes null. */
static inline json_t *json_measure(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}
