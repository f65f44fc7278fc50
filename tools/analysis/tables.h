/* Writes the topics' exported tables, as CSV or JSON. */
#pragma once

#include "analysis/topic.h"

/* As "regions|sites|...". */
const char *table_names(void);
/* `table` is one of those; NULL for all of them in JSON, and for the regions in CSV. */
bool export_tables(struct run *run, FILE *out, bool is_json, const char *table,
                   struct error *error);

/* For a topic's rows. */
static inline struct cell if_measured(const struct profile *profile, enum lack lack,
                                      struct cell cell)
{
    return profile->process.lacks & lack ? NO_CELL : cell;
}
