/* Adding the user's terms to a run, at any time in its life. */
#pragma once

#include "model/run.h"

/* Either all are added or none is. Later terms win over earlier ones. */
bool run_add_terms(const char *path, const terms_t *terms, struct error *error);
