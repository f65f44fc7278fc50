/* Fractions from 0 to 1 as pictures made of characters. The caller frees the text. */
#pragma once

#include "document/terminal.h"

/* A bar from the left, padded to `width` cells. */
char *bar_text(const struct terminal *terminal, double fraction, size_t width);
/* One cell, filled to that height. Only 0 is blank. */
const char *level_text(const struct terminal *terminal, double fraction);
