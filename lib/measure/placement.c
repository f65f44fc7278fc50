#include "measure/placement.h"

#include "measure/arena.h"
#include "measure/warn.h"
#include "support/modules.h"
#include "support/settings.h"
#include "support/system.h"

#include <unistd.h>

static void identify(struct placement *placement, int64_t start_ns)
{
    struct process_status status = {0};
    process_status(getpid(), &status);
    placement->launch = launch_detect();
    placement->self = (struct profile_process){
        .rank = placement->launch.rank,
        .ranks = placement->launch.ranks,
        .host = host_name(),
        .pid = getpid(),
        .birth = status.birth,
        .start_ns = start_ns,
    };
    const char *outer_id = getenv(VARIABLE_RUN_ID);
    placement->applicant = (struct applicant){
        .outer_id = outer_id ? text_copy(outer_id) : NULL,
        .identity = placement->launch.identity,
        .rank = placement->launch.rank,
        .has_mpi = library_is_loaded("libmpi*.so*"),
    };
}

bool placement_find(struct placement *placement, const strings_t *arguments, const char *directory,
                    int64_t start_ns, bool is_passive)
{
    if (is_passive && arguments->count && is_launcher(arguments->items[0]))
        return false;
    *placement = (struct placement){0};
    identify(placement, start_ns);
    const char *output = setting_text(SETTING_OUTPUT);
    if (!*directory && !(output && *output == '/')) {
        fail(&placement->failure, "the working directory is unknown");
        return true;
    }
    placement->wanted =
        output ? absolute_path(directory, output)
               : run_default_path(directory, application_name(arguments->items, arguments->count),
                                  &placement->launch, &placement->signpost);

    /* A script under perigee run leaves the launch to the job that it is about to start. */
    struct applicant *applicant = &placement->applicant;
    if (is_passive && applicant->outer_id)
        applicant->identity = NULL;
    bool is_new;
    placement->run = run_claim(placement->wanted, applicant, &is_new, &placement->failure);
    placement->was_taken =
        placement->run && is_new && !text_equal(placement->run, placement->wanted);
    return !(placement->run && !applicant->identity && run_has_launch(placement->run));
}

void placement_warn(const struct placement *placement)
{
    if (!placement->run)
        warn_of_disk(placement->failure.text, "nothing will be recorded");
    if (placement->was_taken) {
        AUTO_FREE char *text = run_moved_text(placement->wanted, placement->run);
        tell(text);
    }
}

enum standing placement_claim_rank(struct placement *placement, bool was_passive)
{
    const char *run = placement->run;
    if (!run)
        return STANDING_CLAIMED;
    /* If a program that it ran has the launch, the two contest the rank when they are read. */
    struct applicant *applicant = &placement->applicant;
    if (was_passive && applicant->outer_id) {
        applicant->identity = placement->launch.identity;
        if (!run_claim_launch(run, applicant))
            applicant->identity = NULL;
    }
    /* Alone, a process has an identity that no other shares. */
    bool is_alone = placement->launch.ranks == 1 && !placement->launch.is_named;
    return is_alone || run_claim_rank(run, &placement->self) ? STANDING_CLAIMED : STANDING_EXTRA;
}

char *placement_prepare_image(const struct placement *placement, const char *run)
{
    char *path = image_path(run, &placement->self);
    AUTO_FREE char *folder = text_copy_bytes(path, (size_t)(base_name(path) - path));
    struct error ignored;
    make_directories(folder, &ignored);
    return path;
}

/* ---- A run directory that is deleted or renamed ---- */

static char *find_renamed(const struct placement *placement)
{
    strings_t runs = runs_held_near(placement->run, &placement->applicant);
    char *found = NULL;
    FOR_EACH (run, runs) {
        AUTO_FREE char *image = image_path(*run, &placement->self);
        if (!found && file_exists(image))
            found = text_copy(*run);
    }
    strings_free(&runs);
    return found;
}

static void find_run_again(struct placement *placement)
{
    const char *old = placement->run;
    char *run = find_renamed(placement);
    const char *fate = run ? "renamed" : "deleted or moved away";
    bool is_new;
    if (!run)
        run = run_claim(placement->wanted, &placement->applicant, &is_new, &placement->failure);
    if (!run) {
        warn_later(text_format("%s was %s under the job: %s", old, fate, placement->failure.text));
        return;
    }
    warn_later(text_format("%s was %s under the job; the run goes on in %s", old, fate, run));
    /* The old name is not freed, since another thread may be reading it. */
    STORE_RELEASE(placement->run, run);
}

void placement_restore(struct placement *placement)
{
    if (!run_is_held(placement->run, &placement->applicant))
        find_run_again(placement);
    AUTO_FREE char *path = placement_prepare_image(placement, placement->run);
    arena_move(path);
    arena_copy();
}
