/* Text as editors save it. */
#pragma once

#include "support/error.h"
#include "support/text.h"

/* To UTF-8 without a byte-order mark, from UTF-8, UTF-16 or UTF-32, or from the encoding that an
 * XML declaration names. Anything else is refused with its line, rather than guessed at. */
bool decode_text(const struct buffer *bytes, struct buffer *text, struct error *error);

/* Trims a key in place, and makes its no-break spaces, which come with pasting, plain ones. */
char *tidy_key(char *key);
