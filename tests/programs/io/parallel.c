/* Each rank reads 100 bytes of "input" and writes 4,000 to "shared" by MPI-IO, and 10 by itself. */
#include <mpi.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    static char bytes[4000];
    FILE *early = fopen("early", "a");
    int rank;
    MPI_File file;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_open(MPI_COMM_WORLD, "input", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    MPI_File_read(file, bytes, 100, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_File_open(MPI_COMM_WORLD, "shared", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    MPI_File_write_at_all(file, rank * 4000L, bytes, 4000, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    fwrite(bytes, 1, 10, early);
    MPI_Finalize();
}
