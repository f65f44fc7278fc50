/* Everything that one process measured, whether it was read from a profile or a live image.
 * Rows refer to each other by position. docs/formats.md describes each column. */
#pragma once

#include "format/table.h"
#include "metadata/terms.h"

#define PROFILE_VERSION 1

/* How good a process's claim to its rank is, in rising order. */
enum standing {
    STANDING_EXTRA,   /* another process had the rank first: its parent, usually */
    STANDING_STARTED, /* perigee run started it, but it called neither MPI nor Perigee */
    STANDING_CLAIMED, /* the rank is the launcher's word, or 0 for lack of a launcher */
    STANDING_MPI,     /* the rank is MPI's word */
};

enum ending {
    ENDING_NONE, /* it still runs, or vanished without notice */
    ENDING_EXIT,
    ENDING_ABORT, /* MPI_Abort */
    ENDING_SIGNAL,
};

enum mpi_state {
    MPI_STATE_UNUSED,
    MPI_STATE_STARTING,
    MPI_STATE_RUNNING,
    MPI_STATE_FINALIZED,
};

enum clock_kind {
    CLOCK_KIND_MONOTONIC,
    CLOCK_KIND_TSC,
    CLOCK_KIND_CNTVCT,
};

enum region_kind {
    REGION_KIND_THREAD, /* the root of a call tree */
    REGION_KIND_USER,
    REGION_KIND_MPI,
};

/* Peers that are no rank of the world. */
enum {
    PEER_NONE = -1,
    PEER_ANY = -2,     /* a wildcard that has not matched yet */
    PEER_OUTSIDE = -3, /* spawned or connected */
    PEER_OTHER = -4,   /* past the memory limit */
};

extern const char *const standing_names[],
    *const ending_names[], *const mpi_state_names[], *const clock_names[],
                                                         *const region_kind_names[];

struct profile_process {
    int64_t rank, ranks; /* ranks is 0 if unknown */
    enum standing standing;
    char *host;
    int64_t pid;
    uint64_t birth;   /* see struct process_status */
    int64_t start_ns; /* since the epoch */
    enum clock_kind clock;
    /* From the start to the last moment known. Together they give the length of a tick. */
    uint64_t ticks, ns;
    /* If it vanished: by when it would have been heard from again, after that moment; 0 if never.
     */
    uint64_t silence_ns;
    uint64_t lags; /* 1 if it is from a periodic copy, and so lacks the calls after that moment */
    enum ending ending;
    int64_t code; /* the exit status, MPI_Abort's error code, or the signal */
    enum mpi_state mpi;
    uint64_t mpi_from, mpi_to;    /* ticks from the start to MPI_Init's end and to MPI_Finalize */
    uint64_t paused;              /* ticks */
    char *job_terms, *node_terms; /* the names of the term sets that it shares, or empty */
};

struct profile_thread {
    uint64_t start; /* ticks from the start of the process */
    uint64_t setup; /* ticks of Perigee's own set-up, which are in the root but in no region */
    int64_t peer;   /* of the MPI call that it is in */
};

struct profile_region {
    char *name, *group;
    enum region_kind kind;
};

/* A file that holds call sites. Its identity is its build id, else its size and time. */
struct profile_module {
    char *path, *identity;
};

/* A parent comes before its children, and a thread's nodes stand together, its root first. */
struct profile_node {
    uint64_t thread;
    int64_t parent; /* -1 for a root */
    uint64_t region;
    int64_t module;   /* of the call site, or -1 */
    uint64_t address; /* the return address, in the module's own terms */
    uint64_t calls;
    uint64_t ticks;    /* inclusive; at least the sum over its children */
    uint64_t min, max; /* of one call; a file has 0 for both if there was only one */
    uint64_t sent, received;
    uint64_t open;    /* ticks in a call that had not ended; 0 if there is none */
    uint64_t unended; /* calls that were closed for lack of an end */
};

struct profile_counter {
    char *name;
    uint64_t estimated; /* 1 if multiplexed */
};

/* A thread measured a counter if its root has a count. Then a node with none has 0. */
struct profile_count {
    uint64_t node, counter, value; /* inclusive */
};

struct profile_peer {
    int64_t peer;
    uint64_t sends, sent, receives, received;
};

/* Class 0 is empty messages, and class k those of 2^(k-1) to 2^k - 1 bytes. */
#define SIZE_CLASSES 48

struct profile_size {
    uint64_t region, size_class, messages, bytes, ticks;
};

struct profile_warning {
    char *text;
};

struct profile {
    struct profile_process process;
    ARRAY(struct profile_thread) threads;
    ARRAY(struct profile_region) regions;
    ARRAY(struct profile_module) modules;
    ARRAY(struct profile_node) nodes;
    ARRAY(struct profile_counter) counters;
    ARRAY(struct profile_count) counts;
    ARRAY(struct profile_peer) peers;
    ARRAY(struct profile_size) sizes;
    ARRAY(struct profile_warning) warnings;
    terms_t terms;
    /* A live image holds these itself. A profile leaves them to the run's term sets. */
    terms_t job_terms, node_terms;
};

extern const struct layout profile_layout;

struct buffer profile_pack(struct profile *profile);
/* The caller frees the profile even after a failure. Errors name the file. */
bool profile_read(const char *path, struct profile *profile, struct error *error);
/* Whether a profile from a file keeps the promises above, so that no reader need test them. */
bool profile_check(struct profile *profile, struct error *error);
void profile_free(struct profile *profile);

struct profile_process process_copy(const struct profile_process *process);
void process_free(struct profile_process *process);

double profile_seconds(const struct profile_process *process, uint64_t ticks);
/* Whether `a` has the better claim to a rank that both name. */
bool process_outranks(const struct profile_process *a, const struct profile_process *b);
bool process_is_same(const struct profile_process *a, const struct profile_process *b);

/* The innermost call that a thread had not ended, or NULL. */
const struct profile_node *profile_open_node(const struct profile *profile, uint64_t thread);
/* The names from the outermost region down to the node, joined by " => ". */
char *profile_path(const struct profile *profile, const struct profile_node *node);

/* A file of terms alone. */
struct term_file {
    terms_t terms;
};

extern const struct layout term_file_layout;

/* Appends to `terms`. */
bool term_file_read(const char *path, terms_t *terms, struct error *error);
