#include "format/run_directory.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUBFOLDER_PREFIX "ranks-"

/* ---- Names ---- */

char *record_path(const char *run)
{
    return text_format("%s/run.xml", run);
}

char *launch_path(const char *run)
{
    return text_format("%s/launch", run);
}

char *symbols_path(const char *run)
{
    return text_format("%s/symbols.gz", run);
}

static char *live_folder(const char *run)
{
    return text_format("%s/live", run);
}

char *terms_folder(const char *run)
{
    return text_format("%s/terms", run);
}

static char *subfolder_of(int64_t rank)
{
    int64_t first = rank - rank % RANKS_PER_FOLDER;
    return first ? text_format("/" SUBFOLDER_PREFIX "%06" PRId64, first) : text_copy("");
}

static char *process_name(const struct profile_process *process)
{
    AUTO_FREE char *host = safe_file_name(process->host);
    return text_format("%s-%" PRId64 "-%" PRId64, host, process->pid, process->start_ns);
}

char *rank_profile_path(const char *run, int64_t rank)
{
    AUTO_FREE char *subfolder = subfolder_of(rank);
    return text_format("%s%s/rank-%06" PRId64 PROFILE_SUFFIX, run, subfolder, rank);
}

char *extra_profile_path(const char *run, const struct profile_process *process)
{
    AUTO_FREE char *subfolder = subfolder_of(process->rank);
    AUTO_FREE char *name = process_name(process);
    return text_format("%s%s/extra-%s" PROFILE_SUFFIX, run, subfolder, name);
}

static char *live_path(const char *run, int64_t rank, const char *name, const char *suffix)
{
    AUTO_FREE char *subfolder = subfolder_of(rank);
    return text_format("%s/live%s/%s%s", run, subfolder, name, suffix);
}

/* The rank in an image's name is the launcher's word, and only narrows a search. */
static char *image_suffix(int64_t rank)
{
    return text_format(".%" PRId64 IMAGE_SUFFIX, rank);
}

char *image_path(const char *run, const struct profile_process *process)
{
    AUTO_FREE char *name = process_name(process);
    AUTO_FREE char *suffix = image_suffix(process->rank);
    return live_path(run, process->rank, name, suffix);
}

/* As in an image's name, the rank is the launcher's word. */
uint64_t trace_id_of(const struct profile_process *process)
{
    const int64_t start[] = {process->start_ns, process->pid};
    return (uint64_t)process->rank << 32 | (uint32_t)hash_bytes(start, sizeof start) | 1;
}

char *trace_path(const char *run, uint64_t id)
{
    int64_t rank = (int64_t)(id >> 32);
    AUTO_FREE char *subfolder = subfolder_of(rank);
    return text_format("%s/trace%s/rank-%06" PRId64 "-%08" PRIx32 ".trace", run, subfolder, rank,
                       (uint32_t)id);
}

char *term_set_path(const char *run, const char *name, int64_t ranks)
{
    if (ranks > RANKS_PER_FOLDER)
        return text_format("%s/terms/%.2s/%s.gz", run, name, name);
    return text_format("%s/terms/%s.gz", run, name);
}

char *added_terms_path(const char *run, enum origin origin)
{
    return text_format("%s/terms/%s.gz", run, origin_names[origin]);
}

enum creation run_file_create(const char *path, const void *bytes, size_t length,
                              struct error *error)
{
    AUTO_FREE char *folder = text_copy_bytes(path, (size_t)(base_name(path) - path - 1));
    if (!file_exists(folder) && !make_directories(folder, error))
        return NOT_CREATED;
    return file_create(path, bytes, length, error);
}

/* ---- Claims ---- */

char *run_default_path(const char *directory, const char *program, const struct launch *launch,
                       char **signpost)
{
    AUTO_FREE char *name = safe_file_name(program);
    if (launch->ranks != 1) {
        struct error ignored;
        *signpost = text_format("%s/.perigee-%s", directory, launch->identity);
        file_create(*signpost, name, strlen(name), &ignored);
        AUTO_FREE char *agreed = file_text("%s", *signpost);
        if (agreed && *agreed) {
            free(name);
            name = safe_file_name(agreed);
        }
    }
    AUTO_FREE char *relative = text_format("perigee-%s-%s", name, launch->label);
    return absolute_path(directory, relative);
}

char *run_moved_text(const char *wanted, const char *run)
{
    return text_format("%s holds another run, so this one goes to %s", wanted, run);
}

enum claim {
    CLAIM_NEW,
    CLAIM_OURS,
    CLAIM_THEIRS,
    CLAIM_FAILED,
};

static bool holds(const char *path, const char *holder)
{
    AUTO_FREE char *found = file_text("%s", path);
    /* On a file system without hard links, a new claim is empty for a moment. */
    for (int tries = 0; text_equal(found, "") && tries < 100; tries++) {
        usleep(1000);
        free(found);
        found = file_text("%s", path);
    }
    return text_equal(found, holder);
}

static enum claim claim(const char *path, const char *holder, struct error *error)
{
    AUTO_FREE char *line = text_format("%s\n", holder);
    switch (run_file_create(path, line, strlen(line), error)) {
    case CREATED:
        return CLAIM_NEW;
    case ALREADY_THERE:
        return holds(path, holder) ? CLAIM_OURS : CLAIM_THEIRS;
    default:
        return CLAIM_FAILED;
    }
}

static char *launch_line(const char *identity)
{
    return text_format("perigee-launch\t1\t%s", identity);
}

static char *nth_choice(const char *wanted, unsigned number)
{
    return number == 1 ? text_copy(wanted) : text_format("%s.%u", wanted, number);
}

static bool has_record(const char *run)
{
    AUTO_FREE char *record = record_path(run);
    return file_exists(record);
}

/* An identity can recur, so a rank never joins a run that it has finished. But a job script may
 * run a small serial program in each rank's place before the MPI one, and that ends nothing. */
static bool is_finished_for(const char *run, const struct applicant *applicant)
{
    AUTO_FREE char *path = rank_profile_path(run, applicant->rank);
    if (!has_record(run) || !file_exists(path))
        return false;
    struct profile earlier;
    struct error ignored;
    bool was_serial = profile_read(path, &earlier, &ignored) && earlier.process.ranks != 1 &&
                      earlier.process.standing != STANDING_MPI;
    profile_free(&earlier);
    return !(was_serial && applicant->has_mpi);
}

static char *inner_launch_path(const char *run)
{
    return text_format("%s/inner-launch", run);
}

bool run_has_launch(const char *run)
{
    AUTO_FREE char *path = inner_launch_path(run);
    return file_exists(path);
}

bool run_claim_launch(const char *run, const struct applicant *applicant)
{
    AUTO_FREE char *path = inner_launch_path(run);
    AUTO_FREE char *line = launch_line(applicant->identity);
    struct error ignored;
    return claim(path, line, &ignored) != CLAIM_THEIRS;
}

static enum claim claim_directory(const char *run, const struct applicant *applicant,
                                  struct error *error)
{
    AUTO_FREE char *path = launch_path(run);
    AUTO_FREE char *first_profile = rank_profile_path(run, 0);
    /* A run that was copied or imported may have no claim. */
    if ((has_record(run) || file_exists(first_profile)) && !file_exists(path))
        return CLAIM_THEIRS;
    AUTO_FREE char *line =
        launch_line(applicant->outer_id ? applicant->outer_id : applicant->identity);
    enum claim result = claim(path, line, error);
    if (result > CLAIM_OURS || !applicant->identity)
        return result;
    if (applicant->outer_id && !run_claim_launch(run, applicant))
        return CLAIM_THEIRS;
    return result == CLAIM_OURS && is_finished_for(run, applicant) ? CLAIM_THEIRS : result;
}

char *run_claim(const char *wanted, const struct applicant *applicant, bool *is_new,
                struct error *error)
{
    for (unsigned number = 1;; number++) {
        AUTO_FREE char *run = nth_choice(wanted, number);
        enum claim result = claim_directory(run, applicant, error);
        *is_new = result == CLAIM_NEW;
        if (result != CLAIM_THEIRS)
            return result == CLAIM_FAILED ? NULL : text_copy(run);
    }
}

strings_t runs_of(const char *wanted, const char *first, const char *outer_id)
{
    AUTO_FREE char *line = launch_line(outer_id);
    strings_t runs = {0};
    bool is_past_first = false;
    for (unsigned number = 1;; number++) {
        AUTO_FREE char *run = nth_choice(wanted, number);
        AUTO_FREE char *path = launch_path(run);
        /* An older run may have been deleted meanwhile. */
        if (is_past_first && !file_exists(run))
            return runs;
        is_past_first |= text_equal(run, first);
        if (holds(path, line))
            strings_add(&runs, run);
    }
}

/* If the claim cannot be written, it is better to do a thing twice than not at all. */
static bool is_first(const char *path)
{
    struct error ignored;
    return run_file_create(path, "", 0, &ignored) != ALREADY_THERE;
}

bool run_claim_rank(const char *run, const struct profile_process *process)
{
    AUTO_FREE char *name = text_format("rank-%" PRId64, process->rank);
    AUTO_FREE char *path = live_path(run, process->rank, name, ".claim");
    AUTO_FREE char *holder =
        text_format("%s %" PRId64 " %" PRIu64, process->host, process->pid, process->birth);
    struct error ignored;
    return claim(path, holder, &ignored) != CLAIM_THEIRS;
}

bool run_claim_node(const char *run, const struct profile_process *process)
{
    AUTO_FREE char *name = text_format("node-%s", process->host);
    int64_t spread = (int64_t)(hash_text(name) % (uint64_t)GREATER(process->ranks, 1));
    AUTO_FREE char *path = live_path(run, spread, name, ".claim");
    return is_first(path);
}

enum creation run_claim_message(const char *run, const char *text)
{
    AUTO_FREE char *name = text_format("said-%016" PRIx64, hash_text(text));
    AUTO_FREE char *path = live_path(run, 0, name, ".claim");
    struct error ignored;
    return run_file_create(path, "", 0, &ignored);
}

/* Each rank makes one more hard link to a file. The link count is a counter that even NFS keeps
 * exact, at three operations a rank and with no lock. */
bool run_claim_last(const char *run, const struct profile_process *process)
{
    if (process->ranks == 1)
        return true;
    const char *kind = standing_names[process->standing];
    AUTO_FREE char *tally = text_format("%s/live/%s-tally.claim", run, kind);
    AUTO_FREE char *mark = text_format("%s/live/%s-%" PRId64 ".claim", run, kind, process->rank);
    AUTO_FREE char *last = text_format("%s/live/%s-last.claim", run, kind);
    struct stat status;
    is_first(tally);
    return link(tally, mark) == 0 && stat(mark, &status) == 0 &&
           (int64_t)status.st_nlink > process->ranks && is_first(last);
}

/* ---- Contents ---- */

typedef void file_visitor(const char *path, const char *name, void *context);

/* Visits the entries of a folder and of its rank subfolders, each subfolder after its contents. */
static void visit_files(const char *folder, bool descend, file_visitor *visit, void *context)
{
    strings_t names = directory_names(folder);
    FOR_EACH (name, names) {
        AUTO_FREE char *path = text_format("%s/%s", folder, *name);
        if (descend && text_starts_with(*name, SUBFOLDER_PREFIX))
            visit_files(path, false, visit, context);
        visit(path, *name, context);
    }
    strings_free(&names);
}

static void list_image(const char *path, const char *name, void *files)
{
    if (text_ends_with(name, IMAGE_SUFFIX))
        *ARRAY_ADD(*(run_files_t *)files) = (struct run_file){text_copy(path), LIVE_IMAGE, -1};
}

static void list_profile(const char *path, const char *name, void *files)
{
    if (!text_ends_with(name, PROFILE_SUFFIX) || name[0] == '.')
        return;
    AUTO_FREE char *stem = text_copy_bytes(name, strlen(name) - strlen(PROFILE_SUFFIX));
    uint64_t rank;
    bool is_rank = text_starts_with(stem, "rank-") &&
                   parse_unsigned(stem + strlen("rank-"), &rank) && rank < RANK_LIMIT;
    *ARRAY_ADD(*(run_files_t *)files) = (struct run_file){
        text_copy(path), is_rank ? RANK_PROFILE : EXTRA_PROFILE, is_rank ? (int64_t)rank : -1};
}

static run_files_t list_images(const char *run)
{
    AUTO_FREE char *live = live_folder(run);
    run_files_t files = {0};
    visit_files(live, true, list_image, &files);
    return files;
}

run_files_t run_list(const char *run)
{
    run_files_t files = list_images(run);
    visit_files(run, true, list_profile, &files);
    return files;
}

run_files_t run_list_rank(const char *run, int64_t rank)
{
    AUTO_FREE char *folder = live_path(run, rank, "", "");
    AUTO_FREE char *suffix = image_suffix(rank);
    AUTO_FREE char *profile = rank_profile_path(run, rank);
    run_files_t files = {0};
    strings_t names = directory_names(folder);
    FOR_EACH (name, names)
        if (text_ends_with(*name, suffix))
            *ARRAY_ADD(files) =
                (struct run_file){text_format("%s%s", folder, *name), LIVE_IMAGE, -1};
    strings_free(&names);
    if (file_exists(profile))
        list_profile(profile, base_name(profile), &files);
    return files;
}

void run_files_free(run_files_t *files)
{
    FOR_EACH (file, *files)
        free(file->path);
    ARRAY_FREE(*files);
}

static void remove_claim(const char *path, const char *name, void *context)
{
    (void)context;
    if (text_ends_with(name, ".claim") || is_temporary_name(name))
        unlink(path);
    else if (text_starts_with(name, SUBFOLDER_PREFIX))
        rmdir(path);
}

void run_tidy(const char *run)
{
    run_files_t images = list_images(run);
    AUTO_FREE char *live = live_folder(run);
    if (images.count == 0) {
        visit_files(live, true, remove_claim, NULL);
        rmdir(live);
    }
    run_files_free(&images);
}
