#include "measure/placement.h"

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
    identify(placement, start_ns);
    const char *output = setting_text(SETTING_OUTPUT);
    if (!*directory && !(output && *output == '/')) {
        fail(&placement->failure, "the working directory is unknown");
        return true;
    }
    AUTO_FREE char *wanted =
        output ? absolute_path(directory, output)
               : run_default_path(directory, application_name(arguments->items, arguments->count),
                                  &placement->launch, &placement->signpost);

    /* A script under perigee run leaves the launch to the job that it is about to start. */
    struct applicant applicant = placement->applicant;
    if (is_passive && applicant.outer_id)
        applicant.identity = NULL;
    bool is_new;
    placement->run = run_claim(wanted, &applicant, &is_new, &placement->failure);
    if (placement->run && is_new && !text_equal(placement->run, wanted))
        placement->taken = text_copy(wanted);
    return !(placement->run && !applicant.identity && run_has_launch(placement->run));
}

void placement_warn(const struct placement *placement)
{
    if (!placement->run)
        warn_of_disk(placement->failure.text, "nothing will be recorded");
    if (placement->taken) {
        AUTO_FREE char *text = run_moved_text(placement->taken, placement->run);
        tell(text);
    }
}

enum standing placement_claim_rank(const struct placement *placement, bool was_passive)
{
    const char *run = placement->run;
    if (!run)
        return STANDING_CLAIMED;
    /* If a program that it ran has the launch, the two contest the rank when they are read. */
    if (was_passive && placement->applicant.outer_id)
        run_claim_launch(run, &placement->applicant);
    /* Alone, a process has an identity that no other shares. */
    bool is_alone = placement->launch.ranks == 1 && !placement->launch.is_named;
    return is_alone || run_claim_rank(run, &placement->self) ? STANDING_CLAIMED : STANDING_EXTRA;
}
