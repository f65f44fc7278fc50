/* What a program allocates between MPI_Init and MPI_Finalize, or after. The argument says which. */
#include <mpi.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    STAGES = 16,
    STAGE_BYTES = 5000000
};

static void take_an_array_in_each_stage(int frees)
{
    static char *arrays[STAGES];
    for (int stage = 0; stage < STAGES; stage++) {
        arrays[stage] = memset(malloc(STAGE_BYTES), 1, STAGE_BYTES);
        usleep(100000);
    }
    for (int stage = 0; frees && stage < STAGES; stage++)
        free(arrays[stage]);
}

int main(int count, char **words)
{
    MPI_Init(&count, &words);
    const int churns = strcmp(words[1], "churn afterwards") == 0;
    if (churns)
        usleep(80000);
    else
        take_an_array_in_each_stage(strcmp(words[1], "free at the end") == 0);
    MPI_Finalize();
    for (int i = 0; churns && i < 10000000; i++)
        free(malloc(5000));
    return 0;
}
