/* Preloaded behind Perigee, this makes the MPI underneath pass for one that Debian does not have.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

int PMPI_Get_library_version(char *text, int *length)
{
    const char *given = getenv("VERSION_TEXT");
    if (!given)
        return NEXT(PMPI_Get_library_version)(text, length);
    *length = (int)strlen(strcpy(text, given));
    return MPI_SUCCESS;
}

#ifdef OPEN_MPI

/* As from Open MPI 6, if every derived type had come from a large-count constructor. */

int PMPI_Type_get_envelope(MPI_Datatype type, int *integers, int *addresses, int *types,
                           int *combiner)
{
    NEXT(PMPI_Type_get_envelope)(type, integers, addresses, types, combiner);
    if (*combiner == MPI_COMBINER_NAMED)
        return MPI_SUCCESS;
    PMPI_Comm_call_errhandler(MPI_COMM_SELF, MPI_ERR_TYPE);
    return MPI_ERR_TYPE;
}

int PMPI_Type_get_envelope_c(MPI_Datatype type, MPI_Count *integers, MPI_Count *addresses,
                             MPI_Count *large_counts, MPI_Count *types, int *combiner)
{
    int counts[3];
    int code = NEXT(PMPI_Type_get_envelope)(type, &counts[0], &counts[1], &counts[2], combiner);
    *integers = 0;
    *large_counts = counts[0];
    *addresses = counts[1];
    *types = counts[2];
    return code;
}

#endif
