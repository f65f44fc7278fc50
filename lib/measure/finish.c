#include "measure/finish.h"

#include "format/record_xml.h"
#include "measure/probe.h"
#include "measure/process.h"
#include "measure/selection.h"
#include "measure/tree.h"
#include "measure/warn.h"
#include "metadata/collect.h"
#include "run/record.h"
#include "run/store.h"
#include "support/modules.h"

#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The command, which holds up no job, sums larger inputs. */
#define CHECKSUM_BUDGET ((uint64_t)2 << 20)

static void write_record(const char *run, struct record *record)
{
    terms_t files = {0};
    collect_files(record, CHECKSUM_BUDGET, &files);
    record_overlay(record, &files);
    terms_free(&files);

    AUTO_FREE char *path = record_path(run);
    struct error error;
    if (!record_write(record, path, &error) && is_first_disk_trouble()) {
        AUTO_FREE char *text = text_format("%s; `perigee recover` will write run.xml", error.text);
        tell(text);
    }
    record_free(record);
}

/* What one rank knows, for a run too large to read in its exit. */
static struct record first_rank_record(const char *run, const struct profile *profile)
{
    struct assembly *assembly = assembly_start(run);
    assembly_add(assembly, profile, false, PROCESS_GONE);
    struct record record = assembly_finish(assembly);
    record.is_complete = false;
    terms_add(&record.terms, "data.note",
              "only rank 0 is described here; `perigee recover` will complete the record");
    return record;
}

static void finish_run(const struct placement *placement, const struct profile *profile)
{
    const char *run = placement->run;
    const struct profile_process *process = &profile->process;
    bool is_countable = process->ranks && process->ranks <= RANKS_PER_FOLDER;
    if (is_countable ? !run_claim_last(run, process) : process->rank != 0)
        return;
    if (!executable_is_static()) {
        struct record record = is_countable ? run_assemble(run) : first_rank_record(run, profile);
        write_record(run, &record);
    }
    if (placement->signpost)
        unlink(placement->signpost);
    if (is_countable)
        run_tidy(run);
}

static uint64_t free_room(const char *run)
{
    struct statvfs disk;
    return statvfs(run, &disk) ? 0 : (uint64_t)disk.f_bavail * disk.f_frsize;
}

/* On a full disk, an image that has fallen behind gives its room to the profile, if that will then
 * fit. Other ranks may be about to give theirs. */
static bool store_on_full_disk(const char *run, struct profile *profile, bool *has_rank,
                               struct error *error)
{
    enum {
        ROOM_FOR_TERMS = 16 << 10,
        PATIENCE_MS = 1000,
        STEP_MS = 50
    };
    const bool is_over_quota = errno == EDQUOT;
    if ((errno != ENOSPC && !is_over_quota) || arena_copy())
        return false;
    struct buffer packed = profile_pack(profile);
    free(packed.bytes);
    for (int waited_ms = 0;; waited_ms += STEP_MS) {
        if (arena_file_size() + (is_over_quota ? 0 : free_room(run)) >=
            packed.length + ROOM_FOR_TERMS)
            arena_give_up_file();
        if (run_store(run, profile, has_rank, error))
            return true;
        if (profile->process.ranks == 1 || waited_ms >= PATIENCE_MS)
            return false;
        usleep(STEP_MS * 1000);
    }
}

static void write_profile(void *argument)
{
    const struct finish *finish = argument;
    const char *run = finish->placement->run;
    struct buffer image = arena_snapshot();
    struct profile profile;
    struct error error;
    bool has_rank = false, is_stored = image_decode(image.bytes, image.length, 0, &profile, &error);
    free(image.bytes);
    if (is_stored) {
        terms_remove_if(&profile.job_terms, is_from_libraries, NULL);
        collect_libraries(&profile.job_terms, profile.process.mpi != MPI_STATE_UNUSED,
                          profile.threads.count > 1);
        selection_list_unmatched(&profile.job_terms);
        is_stored = run_store(run, &profile, &has_rank, &error) ||
                    store_on_full_disk(run, &profile, &has_rank, &error);
    }
    if (is_stored) {
        arena_remove();
        arena_take_trouble(); /* which no longer matters */
    } else {
        if (finish->may_lock)
            warn_of_disk(error.text, "the live image stays in its place, if there is one");
        arena_copy();
    }
    if (has_rank)
        finish_run(finish->placement, &profile);
    profile_free(&profile);
}

void finish_process(const struct finish *finish)
{
    if (!finish->placement->run)
        return;
    struct setup setup;
    setup_begin(&setup, NULL);
    probes_refresh();
    if (arena_is_unlinked())
        process_restore_run();
    if (finish->may_lock) {
        warn_of_trouble();
        probes_finish();
        /* After a failure, an open region is news about the failure, not a slip. */
        if (finish->exiting && image_header->ending == ENDING_EXIT && image_header->code == 0 &&
            image_header->mpi_state != MPI_STATE_RUNNING)
            tree_warn_of_open_regions(finish->exiting);
    }
    if (!guard_memory(write_profile, (void *)finish)) {
        if (finish->may_lock)
            warn("there is no memory to finish the run; `perigee recover` will do that");
        arena_copy();
    }
    setup_end(&setup);
}
