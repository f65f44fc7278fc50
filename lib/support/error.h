/* Why something failed, in words for the user, and the one way to tell them. */
#pragma once

#include "support/compiler.h"

struct error {
    char text[1024];
};

/* Sets the text and returns false, so that `return fail(error, ...)` ends a function.
 * The arguments may include error->text, to put it in context. */
bool fail(struct error *error, const char *pattern, ...) PRINTF_LIKE(2, 3);

/* Writes "perigee: <text>" to standard error, as one printable line in one write. */
void say(const char *pattern, ...) PRINTF_LIKE(1, 2);
