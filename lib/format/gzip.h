/* gzip in memory. */
#pragma once

#include "support/error.h"
#include "support/text.h"

/* What gzip_pack writes, gzip_unpack never takes for a bomb. */
struct buffer gzip_pack(const struct buffer *text);

/* Refuses more than `limit` bytes, and more than 16 MiB plus 100 times the packed size. */
bool gzip_unpack(const struct buffer *packed, size_t limit, struct buffer *text,
                 struct error *error);
/* For another program's file, which has only `limit` to keep to. It may have several members, as
 * ranks that compress on their own leave. Bytes that are not in gzip format are copied. */
bool gzip_unpack_foreign(const struct buffer *bytes, size_t limit, struct buffer *plain,
                         struct error *error);
