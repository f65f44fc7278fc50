/* What other bindings need of the metadata calls. */
#pragma once

#include <stdbool.h>

/* As perigee_metadata, but a key that has a value keeps it. False if this thread is not recorded.
 */
bool metadata_set_first(const char *key, const char *value);
