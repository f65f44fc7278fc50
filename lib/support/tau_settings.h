/* TAU's environment variables and its tau.conf, as defaults for Perigee's settings. */
#pragma once

#include "support/settings.h"

/* What they say of a setting, in Perigee's syntax; NULL if nothing. They are read at the first
 * call. */
const char *tau_setting(enum setting setting);
/* Adds a sentence for each that is malformed, or that asks for what Perigee does another way. */
void tau_add_complaints(strings_t *complaints);
