/* What the messages say of the clocks. None arrives before it was sent, so between two clocks those
 * that go one way bound their difference from below, and the others from above. */
#pragma once

#include "trace/traced_run.h"

/* To be added to a time t: offset_ns + drift * t. */
struct correction {
    double offset_ns, drift;
};

/* One for each clock; zeros where no message asks for more. The caller frees them. */
struct correction *corrections_from_messages(struct traced_run *traces);
