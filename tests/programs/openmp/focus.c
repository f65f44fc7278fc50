/* One parallel region, entered from two regions of the user's, in which the worker does half of
 * what the master does. It prints the efficiency of the second that follows from its own times. */
#include <omp.h>
#include <perigee.h>

#include <stdio.h>
#include <unistd.h>

static double worked[2];

static __attribute__((noinline)) void step(const char *name, useconds_t us)
{
    PERIGEE_SCOPE(name);
#pragma omp parallel num_threads(2)
    {
        double start = omp_get_wtime();
        usleep(omp_get_thread_num() ? us / 2 : us);
        worked[omp_get_thread_num()] += omp_get_wtime() - start;
    }
}

int main(void)
{
    step("start", 200000);
    usleep(300000);
    step("solve", 600000);
    printf("%f\n", (worked[0] + worked[1]) / 2 / worked[0]);
}
