/* What the machine, and the ranks' places on it, did to a run. */
#pragma once

#include "analysis/checks.h"

void check_shared_cores(struct audit *audit);
void check_children(struct audit *audit);
void check_slow_nodes(struct audit *audit);
void check_binding(struct audit *audit);
