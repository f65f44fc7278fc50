/* Makes MPI allocate. */
#include <mpi.h>

int main(void)
{
    MPI_Init(NULL, NULL);
    for (int i = 0; i < 100; i++) {
        MPI_Datatype type;
        MPI_Type_vector(3, 1, 2, MPI_INT, &type);
    }
    MPI_Finalize();
    return 0;
}
