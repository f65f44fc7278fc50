/* The standard leaves the text of MPI_Get_library_version to each library. */
#pragma once

struct mpi_identity {
    char name[64];
    char version[64]; /* empty if the text has none */
};

struct mpi_identity identity_from(const char *text);
