/* Has regions before MPI_Init and after MPI_Finalize, and a pause between them. */
#include <mpi.h>
#include <perigee.h>
#include <unistd.h>

static void sleep_in(const char *region, unsigned milliseconds)
{
    perigee_begin(region);
    usleep(1000 * milliseconds);
    perigee_end(region);
}

int main(void)
{
    perigee_begin("main");
    sleep_in("load", 100);
    MPI_Init(NULL, NULL);
    sleep_in("solve", 30);
    perigee_pause();
    sleep_in("check", 50);
    perigee_resume();
    MPI_Finalize();
    sleep_in("save", 50);
    perigee_end("main");
    return 0;
}
