/* The tables that scripts rely on. Columns may be added at the end, and never changed. */
#pragma once

#include "document/sink.h"
#include "model/run.h"

#define TABLE_NAMES                                                                     \
    "regions|sites|messages|receives|sizes|threads|metadata|events|snapshots|timeline|" \
    "timeline_regions|samples|files|allocations|usage"

/* `name` is one of those above. */
void export_table(struct run *run, const char *name, struct sink *sink);
