/* The parts of the JSON report that go down to call sites, ranks and terms. Each is a new value. */
#pragma once

#include "render/json_views.h"

/* The heaviest pairs of ranks, of which the message matrix is made. */
#define MATRIX_MOST_PAIRS ((size_t)1 << 20)

json_t *traffic_json(const struct overview *overview);
json_t *by_rank_json(const struct overview *overview);
json_t *record_json(struct run *run);
