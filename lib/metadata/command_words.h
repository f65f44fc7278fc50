/* A command line as the record holds it: its words, quoted for a shell. */
#pragma once

#include "support/text.h"

char *command_text(const strings_t *words);
strings_t command_words(const char *command);
