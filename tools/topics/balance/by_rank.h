#pragma once

#include "analysis/overview.h"

json_t *by_rank_json(const struct overview *overview);
