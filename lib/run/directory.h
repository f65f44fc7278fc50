/* The names in a run directory, and what it holds.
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
char *live_folder(const char *run);
/* A file in it, or in the subfolder that the rank belongs to. */
char *live_path(const char *run, int64_t rank, const char *name, const char *suffix);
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
