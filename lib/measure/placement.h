/* Where a process belongs: which run directory, and which rank in it. */
#pragma once

#include "format/run_directory.h"
#include "support/launch.h"

struct placement {
    struct launch launch;
    struct applicant applicant;
    struct profile_process self; /* who it is; the image holds how it fares */
    char *run;                   /* NULL if no directory could be had */
    struct error failure;        /* why not */
    char *taken;    /* the directory that was asked for, if this process found it used */
    char *signpost; /* the file by which ranks agree on a default name, or NULL */
};

/* False if a passive process should not be recorded: it is a launcher, or its run is taken. */
bool placement_find(struct placement *placement, const strings_t *arguments, const char *directory,
                    int64_t start_ns, bool is_passive);
/* Once there is an image to keep warnings in. */
void placement_warn(const struct placement *placement);
enum standing placement_claim_rank(const struct placement *placement, bool was_passive);
