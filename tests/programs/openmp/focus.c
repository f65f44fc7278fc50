/* One parallel region, entered from two regions of the user's, in which the worker does half of
 * what the master does. */
#include <omp.h>
#include <perigee.h>

#include <unistd.h>

static __attribute__((noinline)) void step(const char *name, useconds_t us)
{
    PERIGEE_SCOPE(name);
#pragma omp parallel num_threads(2)
    usleep(omp_get_thread_num() ? us / 2 : us);
}

int main(void)
{
    step("start", 200000);
    usleep(300000);
    step("solve", 600000);
}
