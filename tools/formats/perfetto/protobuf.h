/* Writing the wire format of Protocol Buffers. */
#pragma once

#include "support/text.h"

void proto_number(struct buffer *out, unsigned field, uint64_t value);
void proto_fixed64(struct buffer *out, unsigned field, uint64_t value);
/* A string must be UTF-8, so this writes `text` as text_printable() does. */
void proto_text(struct buffer *out, unsigned field, const char *text);
/* Begins a message within another. Its fields follow; then proto_close() takes what this gave. */
size_t proto_open(struct buffer *out, unsigned field);
void proto_close(struct buffer *out, size_t start);
