/* What is safe to publish of a command line: option names, numbers, and files' last parts. */
#pragma once

#include "model/scrubber.h"

/* For REVEALS_FLAGS, a compiler's options for code generation stay whole too. */
char *outline_command(const struct scrubber *scrubber, enum reveals reveals, const char *command);
