/* lanes ROUNDS: ranks pass a number round a ring. Then the last works for 0.3 s before it sends to
 * rank 0. Each round is two regions and a call. */
#include <mpi.h>
#include <perigee.h>
#include <stdlib.h>
#include <unistd.h>

int main(int count, char **words)
{
    int rank, ranks, numbers[250] = {0};
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (long round = atol(words[1]); round > 0; round--) {
        perigee_begin("round");
        perigee_begin("pack");
        perigee_end("pack");
        MPI_Sendrecv_replace(numbers, 1, MPI_INT, (rank + 1) % ranks, 0, (rank + ranks - 1) % ranks,
                             0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        perigee_end("round");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == ranks - 1) {
        perigee_begin("</script><b>slow");
        usleep(300000);
        perigee_end("</script><b>slow");
        MPI_Send(numbers, 250, MPI_INT, 0, 1, MPI_COMM_WORLD);
    } else if (rank == 0) {
        MPI_Recv(numbers, 250, MPI_INT, ranks - 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        usleep(100000);
    }
    return MPI_Finalize();
}
