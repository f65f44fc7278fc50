/* The database of runs: a SQLite file, or PostgreSQL behind a postgresql:// URL. */
#pragma once

#include "analysis/digest.h"

struct store;

enum store_use {
    STORE_READING,
    STORE_WRITING, /* creates it if need be */
};

/* `location` is NULL for the user's default. NULL after a failure, which never shows a password. */
struct store *store_open(const char *location, enum store_use use, struct error *error);
void store_close(struct store *store);

struct stored_run {
    int64_t id;
    char *application, *experiment, *name;
    char *start; /* ISO 8601, or empty */
    bool has_profiles;
};

typedef ARRAY(struct stored_run) stored_runs_t;

/* The runs that meet all the conditions, such as "run.processes>=64", the oldest first. */
bool store_search(struct store *store, const strings_t *conditions, stored_runs_t *runs,
                  struct error *error);
void stored_runs_free(stored_runs_t *runs);

/* From the summary tables, without unpacking the run; so it has no call paths. */
bool store_digest(struct store *store, int64_t id, struct digest *digest, struct error *error);
/* Opens a temporary copy of the whole run, which run_close() removes. */
bool store_open_run(struct store *store, int64_t id, struct run *run, struct error *error);
