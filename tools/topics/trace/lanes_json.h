/* A trace's lanes, as the page holds them. tools/page/report/lanes.d.ts describes the value. */
#pragma once

#include "analysis/overview.h"
#include "document/json.h"

/* Null if the run has no trace that can be read. */
json_t *lanes_json(const struct overview *overview);
