/* The tables that scripts rely on. Columns may be added at the end, and never changed. */
#pragma once

#include "document/sink.h"
#include "model/run.h"

/* As "regions|sites|...". */
const char *table_names(void);
/* `table` is one of those; NULL for all of them in JSON, and for the regions in CSV. */
bool export_tables(struct run *run, FILE *out, bool is_json, const char *table,
                   struct error *error);
