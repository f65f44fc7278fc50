#include "support/units.h"

#include "support/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static PRINTF_LIKE(1, 2) struct figure figure(const char *pattern, ...)
{
    struct figure result;
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(result.text, sizeof result.text, pattern, arguments);
    va_end(arguments);
    return result;
}

/* Each unit is a thousand of the one before. */
static struct figure scaled(double value, const char *const *units, size_t count)
{
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < count; unit++)
        value /= 1000;
    int decimals = unit == 0 ? 0 : (value < 99.95) + (value < 9.995);
    return figure("%.*f%s", decimals, value, units[unit]);
}

struct figure seconds_text(double seconds)
{
    static const char *const units[] = {" ns", " us", " ms", " s"};
    return seconds == 0 ? figure("0 s") : scaled(seconds * 1e9, units, COUNT_OF(units));
}

struct figure bytes_text(double bytes)
{
    static const char *const units[] = {" B", " kB", " MB", " GB", " TB", " PB", " EB"};
    if (isnan(bytes))
        return figure("-");
    return scaled(bytes, units, COUNT_OF(units));
}

struct figure count_text(double count)
{
    static const char *const units[] = {"", "k", "M", "G", "T", "P", "E"};
    if (isnan(count))
        return figure("-");
    if (count < 1e7)
        return figure("%.*f", count < 100 && count != floor(count), count);
    return scaled(count, units, COUNT_OF(units));
}

struct figure number_text(double number)
{
    bool is_plain = fabs(number) < 1e7 && (fabs(number) >= 1000 || number == floor(number));
    return figure(is_plain ? "%.0f" : "%.4g", number);
}

struct figure share_text(double part, double whole)
{
    return whole > 0 ? figure("%.1f%%", 100 * part / whole) : figure("-");
}

char *excerpt_text(const char *text, size_t most)
{
    if (strlen(text) <= most)
        return text_copy(text);
    while (most && (text[most] & 0xc0) == 0x80)
        most--;
    return text_format("%.*s...", (int)most, text);
}

struct figure plural_text(int64_t count, const char *noun)
{
    const char *ending = text_ends_with(noun, "s") ? "es" : "s";
    return figure("%lld %s%s", (long long)count, noun, count == 1 ? "" : ending);
}
