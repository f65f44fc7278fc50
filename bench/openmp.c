/* What OpenMP's constructs cost. Run it with and without libperigee-openmp.so, and subtract.
 * A team of one shows the cost of measuring alone; one of two adds the traffic between cores. */
#include "timing.h"

#include <omp.h>
#include <pthread.h>

static volatile int sink;

static long regions_of(int threads)
{
    for (int i = 0; i < BLOCK; i++) {
#pragma omp parallel num_threads(threads)
        (void)sink;
    }
    return BLOCK;
}

static long regions_of_one(void)
{
    return regions_of(1);
}

static long regions_of_two(void)
{
    return regions_of(2);
}

static long barriers(void)
{
#pragma omp parallel num_threads(1)
    for (int i = 0; i < BLOCK; i++) {
#pragma omp barrier
    }
    return BLOCK;
}

static long criticals(void)
{
#pragma omp parallel num_threads(1)
    for (int i = 0; i < BLOCK; i++) {
#pragma omp critical
        sink = i;
    }
    return BLOCK;
}

static long locks(void)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(1)
    for (int i = 0; i < BLOCK; i++) {
        omp_set_lock(&lock);
        omp_unset_lock(&lock);
    }
    omp_destroy_lock(&lock);
    return BLOCK;
}

static void *nothing(void *argument)
{
    return argument;
}

static long short_threads(void)
{
    enum {
        THREADS = 200
    };
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, nothing, NULL) || pthread_join(thread, NULL))
            abort();
    }
    return THREADS;
}

int main(int count, char **words)
{
    (void)words;
    compare("region", regions_of_one, two_clock_reads);
    compare("barrier", barriers, two_clock_reads);
    compare("critical", criticals, two_clock_reads);
    compare("lock", locks, two_clock_reads);
    compare("thread", short_threads, two_clock_reads);
    /* Only on request, since it takes minutes unless two cores are free. */
    if (count > 1)
        compare("region_of_two", regions_of_two, two_clock_reads);
}
