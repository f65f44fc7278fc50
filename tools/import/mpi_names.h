/* The spellings that other tools have for MPI's functions. */
#pragma once

#include "import/builder.h"

/* The C name, which the caller frees; NULL for any other region. In C, "mpi_setup" is the user's.
 */
char *mpi_c_name(const struct import_region *region);
