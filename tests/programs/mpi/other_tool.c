/* Another PMPI tool, which takes the start, the end and MPI_Barrier. */
#include <mpi.h>

#ifndef ONLY_BARRIER
int MPI_Init(int *argc, char ***argv)
{
    return PMPI_Init(argc, argv);
}

int MPI_Finalize(void)
{
    return PMPI_Finalize();
}
#endif

int MPI_Barrier(MPI_Comm comm)
{
    return PMPI_Barrier(comm);
}
