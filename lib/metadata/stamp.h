/* The stamp that `perigee cc` leaves in each object and executable: an ELF note, which is loaded
 * with the program and so survives strip. It holds "name=value" strings, each ending with NUL. */
#pragma once

#include "metadata/terms.h"

#define STAMP_SECTION ".note.perigee"
#define STAMP_OWNER "Perigee"
#define STAMP_TYPE 1
/* A record lists no more source files. */
#define MOST_SOURCE_FILES 2000

/* The names are compiler, version, flags, time, host, os, revision, branch and dirty, and any
 * number of file, language and library. */

/* From the stamps in the executable and its libraries. */
void collect_stamps(terms_t *terms);
strings_t stamped_languages(void);
