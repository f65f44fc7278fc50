/* The names in a run directory, and the claims by which processes share one without a message.
 * `run` is always the directory's path. Functions that return `char *` return heap memory. */
#pragma once

#include "format/profile.h"
#include "support/files.h"
#include "support/launch.h"

/* Ranks from this one up have their files in subfolders. Up to this many, the last rank to finish
 * reads every profile and writes a complete record. */
#define RANKS_PER_FOLDER 1000

#define PROFILE_SUFFIX ".prof.gz"
#define IMAGE_SUFFIX ".image"

char *record_path(const char *run);
char *launch_path(const char *run);
char *symbols_path(const char *run);
char *terms_folder(const char *run);
char *rank_profile_path(const char *run, int64_t rank);
char *extra_profile_path(const char *run, const struct profile_process *process);
char *image_path(const char *run, const struct profile_process *process);
/* A new id for a process's trace, and the file of one. It tells nothing of the host. */
uint64_t trace_id_of(const struct profile_process *process);
char *trace_path(const char *run, uint64_t id);
char *term_set_path(const char *run, const char *name, int64_t ranks);
/* Terms that the command or the user added, kept until the record is complete. */
char *added_terms_path(const char *run, enum origin origin);

/* Like file_create, and makes the folder too if it is missing. */
enum creation run_file_create(const char *path, const void *bytes, size_t length,
                              struct error *error);

/* ---- Claims ---- */

/* DIRECTORY/perigee-PROGRAM-LAUNCH. Ranks that run different programs agree on the name through a
 * hidden file, whose path is returned in `signpost` to be removed when all have started. */
char *run_default_path(const char *directory, const char *program, const struct launch *launch,
                       char **signpost);
/* What to tell the user when the directory that they wanted was taken. */
char *run_moved_text(const char *wanted, const char *run);

struct applicant {
    const char *outer_id; /* of the perigee run that started the launcher, or NULL */
    const char *identity; /* of the launch; NULL for that perigee run itself */
    int64_t rank;
    bool has_mpi;
};

/* Finds the first of `wanted`, `wanted`.2, ... that is free or belongs to the applicant's launch.
 * `is_new` tells the one process that created the claim. NULL on failure. */
char *run_claim(const char *wanted, const struct applicant *applicant, bool *is_new,
                struct error *error);

/* The directories that the perigee run with this id has, in order. It claimed `first`. */
strings_t runs_of(const char *wanted, const char *first, const char *outer_id);
/* Within such a directory: whether a launch has taken it, and the attempt to. */
bool run_has_launch(const char *run);
bool run_claim_launch(const char *run, const struct applicant *applicant);

/* Whether the process, or one that it replaced by exec, was the first to ask for its rank. */
bool run_claim_rank(const char *run, const struct profile_process *process);
/* Whether it is the first on its host. */
bool run_claim_node(const char *run, const struct profile_process *process);
/* CREATED if nobody in the run has said this yet. */
enum creation run_claim_message(const char *run, const char *text);
/* Counts a rank as finished. True for exactly one of them, once all are. */
bool run_claim_last(const char *run, const struct profile_process *process);
/* Removes the claims and half-written files, unless a live image remains. */
void run_tidy(const char *run);

/* ---- Contents ---- */

enum run_file_kind {
    RANK_PROFILE,
    EXTRA_PROFILE,
    LIVE_IMAGE,
};

struct run_file {
    char *path;
    enum run_file_kind kind;
    int64_t rank; /* from the name of a RANK_PROFILE */
};

typedef ARRAY(struct run_file) run_files_t;

/* Lists images before profiles, so that a rank that finishes meanwhile is not missed. */
run_files_t run_list(const char *run);
/* Only the rank's profile, and the images of processes that started as that rank. */
run_files_t run_list_rank(const char *run, int64_t rank);
void run_files_free(run_files_t *files);
