/* Conditions on the terms of a record and on figures, as SQL. */
#pragma once

#include "store/sql.h"
#include "store/store.h"

void search_runs(struct sql *sql, const strings_t *texts, stored_runs_t *runs);
