/* Which files of a folder go into the database. */
#pragma once

#include "support/error.h"
#include "support/text.h"

struct packing_list {
    const char *folder;
    strings_t paths;    /* within it, in order; a folder's ends with a slash */
    strings_t left_out; /* neither the run's own nor asked for */
};

/* Lists the run's own files, and the files and folders within it that are `asked_for`; but never
 * the `database` itself. The caller frees the list even after a failure. */
bool packing_list_of(const char *folder, const strings_t *asked_for, const char *database,
                     struct packing_list *list, struct error *error);
/* Lists all that is in an unpacked copy of a stored run, or behind a link in it. */
bool packing_list_of_copy(const char *folder, struct packing_list *list, struct error *error);
void packing_list_free(struct packing_list *list);

/* Whether Perigee writes a file or folder at this path within a run. */
bool is_runs_own(const char *path);
/* A name as packing_list_of() takes it, from one as it was typed; NULL if it leads outside. */
char *path_within_run(const char *typed);
