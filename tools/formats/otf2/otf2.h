/* Whether traces can be exported as OTF2. */
#pragma once

#include "config.h"
#include "support/error.h"

#ifdef OTF2_SONAME
#define HAS_OTF2 true
#else
#define HAS_OTF2 false
#endif

/* Loads the OTF2 library. False if it is not there, or Perigee was built without it. */
bool otf2_load(struct error *error);
