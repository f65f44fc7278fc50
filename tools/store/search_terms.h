/* What a search can find in a record: in the database, and on a dashboard. */
#pragma once

#include "analysis/digest.h"
#include "document/json.h"

/* The record's terms, its list of nodes, and the names that it is filed under if it gives none. */
terms_t searchable_terms(const struct record *record);

/* The `search` of tools/page/dashboard/dashboard.d.ts. */
struct search_data;

struct search_data *search_data_start(void);
void search_data_add_run(struct search_data *data, const struct digest *digest);
/* Frees the data. */
json_t *search_data_finish(struct search_data *data);
