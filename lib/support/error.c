#include "support/error.h"

#include "support/files.h"
#include "support/text.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool fail(struct error *error, const char *pattern, ...)
{
    struct error result;
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(result.text, sizeof result.text, pattern, arguments);
    va_end(arguments);
    *error = result;
    return false;
}

void say(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    AUTO_FREE char *text = text_vformat(pattern, arguments);
    va_end(arguments);
    AUTO_FREE char *printable = text_printable(text, ESCAPE_LINE_BREAKS);
    AUTO_FREE char *line = text_format("perigee: %s\n", printable);
    write_all(STDERR_FILENO, line, strlen(line));
}
