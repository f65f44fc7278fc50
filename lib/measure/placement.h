/* Where a process belongs: which run directory, and which rank in it. */
#pragma once

#include "run/claims.h"
#include "support/launch.h"

struct placement {
    struct launch launch;
    struct applicant applicant;
    struct profile_process self; /* who it is; the image holds how it fares */
    char *wanted;                /* the directory that was asked for */
    char *run;                   /* NULL if no directory could be had */
    struct error failure;        /* why not */
    bool was_taken;              /* this process found the wanted one used, and claimed the next */
    char *signpost;              /* the file by which ranks agree on a default name, or NULL */
};

/* False if a passive process should not be recorded: it is a launcher, or its run is taken. */
bool placement_find(struct placement *placement, const strings_t *arguments, const char *directory,
                    int64_t start_ns, bool is_passive);
/* Once there is an image to keep warnings in. */
void placement_warn(const struct placement *placement);
enum standing placement_claim_rank(struct placement *placement, bool was_passive);

/* For when the image has gone from its place: follows the run directory if that was renamed, else
 * claims one again, and saves the image there. The user is told at the next warn_of_trouble(). */
void placement_restore(struct placement *placement);
/* The path for the image in `run`, whose folder it makes. */
char *placement_prepare_image(const struct placement *placement, const char *run);
