/* Regions before MPI starts and after it ends, and a thread that is still busy meanwhile. */
#include <mpi.h>
#include <perigee.h>

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void *keep_calling(void *unused)
{
    for (;;) {
        PERIGEE_SCOPE("background");
        usleep(100);
    }
    return unused;
}

int main(void)
{
    int level;
    pthread_t thread;
    perigee_begin("before");
    perigee_end("before");
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    pthread_create(&thread, NULL, keep_calling, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    perigee_begin("after");
    perigee_end("after");
    return EXIT_SUCCESS;
}
