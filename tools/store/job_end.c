#include "store/job_end.h"

#include "model/recovery.h"
#include "store/store.h"

#include <signal.h>
#include <unistd.h>

static bool add(const char *location, struct run *run, bool is_one_of_many, struct error *error)
{
    struct addition addition;
    struct store *store = store_open(location, STORE_WRITING, error);
    bool is_added = store && store_add(store, run, &(struct adding_options){0}, &addition, error);
    if (is_added && (addition.effect == RUN_ADDED || !is_one_of_many)) {
        AUTO_FREE char *text = addition_text(store, "the run", &addition);
        say("%s", text);
    }
    store_close(store);
    return is_added;
}

/* A rank that has not started yet would make it another run. */
static bool has_all_ranks(struct run *run)
{
    int64_t ranks = 0;
    parse_signed(run_term(run, "run.processes"), &ranks);
    FOR_EACH (member, run->roster.members)
        ranks -= !member->is_extra;
    return ranks <= 0;
}

/* A database may keep us waiting, and adding can be cut short at any point. Signals that came
 * earlier were meant for the job. Returns the mask to go back to. */
static sigset_t allow_interruption(void)
{
    sigset_t stopping, before;
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGTERM);
    while (sigtimedwait(&stopping, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_UNBLOCK, &stopping, &before);
    return before;
}

void store_at_job_end(const char *location, const char *path, bool is_one_of_many)
{
    struct run run;
    struct error error;
    const sigset_t mask = allow_interruption();
    const int lock = run_lock(path);
    bool is_done = run_open(path, &run, &error);
    if (is_done) {
        is_done = (!is_one_of_many || has_all_ranks(&run) ||
                   fail(&error, "some of its ranks have left no profile")) &&
                  add(location, &run, is_one_of_many, &error);
        run_close(&run);
    }
    if (!is_done)
        say("the run is not stored: %s; it stays in %s, for perigee db add", error.text, path);
    if (lock >= 0)
        close(lock);
    sigprocmask(SIG_SETMASK, &mask, NULL);
}
