/* Putting a run into the database, or adding to one that is there. */
#pragma once

#include "store/sql.h"
#include "store/store.h"

/* As store_add(). `fingerprint` is NULL unless the run is an unpacked copy of a stored one. */
bool add_run(struct sql *sql, struct run *run, const struct adding_options *options,
             const char *fingerprint, struct addition *addition, struct error *error);
