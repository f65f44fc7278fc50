#include "commands/values.h"

#include "support/settings.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

bool read_integer_option(const struct arguments *arguments, const char *name, int least,
                         int64_t *value)
{
    const char *text = option_value(arguments, name);
    AUTO_FREE char *wanted = text_format("a whole number from %d up", least);
    return !text || (parse_signed(text, value) && *value >= least) ||
           !wrong_value(arguments, name, wanted);
}

bool read_share_option(const struct arguments *arguments, const char *name, double *share)
{
    const char *text = option_value(arguments, name);
    if (!text)
        return true;
    bool is_percent = text_ends_with(text, "%");
    AUTO_FREE char *number = text_copy_bytes(text, strlen(text) - is_percent);
    if (!parse_number(number, share) || !isfinite(*share) || *share < 0 ||
        (!is_percent && *share >= 1))
        return !wrong_value(arguments, name, "a share such as 5% or 0.05");
    *share /= is_percent ? 100 : 1;
    return true;
}

bool read_proper_share_option(const struct arguments *arguments, const char *name, double *share)
{
    return read_share_option(arguments, name, share) &&
           (!option_value(arguments, name) || (*share > 0 && *share < 1) ||
            !wrong_value(arguments, name, "a share such as 5% or 0.05, above 0 and below 100%"));
}

bool read_top_option(const struct arguments *arguments, size_t *top)
{
    const char *text = option_value(arguments, "top");
    uint64_t value = SIZE_MAX;
    if (text && !text_equal(text, "all") && !(parse_unsigned(text, &value) && value > 0))
        return !wrong_value(arguments, "top", "a whole number from 1 up, or all");
    *top = text ? value : *top;
    return true;
}

static bool goes_to_standard_output(const struct arguments *arguments)
{
    const char *path = option_value(arguments, "output");
    return !path || text_equal(path, "-");
}

bool check_output_folder(const struct arguments *arguments, const char *what)
{
    return !goes_to_standard_output(arguments) ||
           !usage_error(arguments, "%s writes many files, so it needs -o FOLDER", what);
}

bool check_output_is_no_terminal(const struct arguments *arguments)
{
    return !goes_to_standard_output(arguments) || !isatty(STDOUT_FILENO) ||
           !usage_error(arguments, "--format %s is no use on a terminal, so it needs -o FILE",
                        option_value(arguments, "format"));
}

bool check_output_file(const struct arguments *arguments)
{
    return !text_equal(option_value(arguments, "format"), "html") ||
           check_output_is_no_terminal(arguments);
}

void use_database_option(const struct arguments *arguments)
{
    const char *location = option_value(arguments, "db");
    if (location)
        setenv(VARIABLE_DB, location, true);
}
