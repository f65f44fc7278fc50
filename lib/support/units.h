/* Numbers for people: three significant digits and a unit. */
#pragma once

#include "support/compiler.h"

#include <stddef.h>

/* Small enough to return by value, so that several fit in one call: seconds_text(t).text. */
struct figure {
    char text[32];
};

struct figure seconds_text(double seconds);
struct figure bytes_text(double bytes);
struct figure count_text(double count);
/* Of any sign and size, with no unit: whole below ten million, else to four digits. */
struct figure number_text(double number);
/* "-" if there is no whole. */
struct figure share_text(double part, double whole);
/* A copy for a sentence: at most `most` bytes, in whole characters, and "..." if there is more. */
char *excerpt_text(const char *text, size_t most);
/* "1 rank", "2 ranks". */
struct figure plural_text(int64_t count, const char *noun);
