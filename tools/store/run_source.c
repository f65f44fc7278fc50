/* The database as a source of runs. */
#include "store/store.h"

static bool is_stored_name(const char *name)
{
    int64_t id;
    return parse_stored_name(name, &id);
}

static bool open_by_name(const char *name, struct run *run, struct error *error)
{
    struct store *store = store_open(NULL, STORE_READING, error);
    int64_t id;
    bool is_open = store && parse_stored_name(name, &id) && store_open_run(store, id, run, error);
    store_close(store);
    return is_open;
}

const struct run_source stored_run_source = {.recognises = is_stored_name, .open = open_by_name};
