/* The ranks compared with each other. The overview must have been gathered WITH_RANKS. */
#pragma once

#include "analysis/overview.h"
#include "document/json.h"
#include "document/terminal.h"

/* clusters_view.c */
void print_clusters(const struct terminal *terminal, const struct overview *overview, size_t top);

/* json_mining.c: a new value, which is null if there are too few ranks. */
json_t *mining_json(const struct overview *overview);
