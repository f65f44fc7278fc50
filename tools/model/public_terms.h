/* Which terms of a record may be published. */
#pragma once

#include "model/scrubber.h"

bool is_public_term(const struct scrubber *scrubber, const struct term *term);
