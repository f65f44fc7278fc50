/* The state of the git work tree that holds a file. */
#pragma once

#include "support/text.h"

struct revision {
    char *commit;      /* NULL if there is no work tree, or git cannot tell */
    char *branch;      /* NULL if none is checked out */
    const char *dirty; /* "true", "false", or NULL if git took too long */
};

struct revision revision_of(const char *path);
void revision_free(struct revision *revision);
