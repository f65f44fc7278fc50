/* Threads that work and wait, and time each themselves. Work is a sleep, in units of 0.1 s.
 * Each line of output is a thread, what it did, and for how many seconds. */
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static double arrivals[2];

static void tell(int thread, const char *what, double since)
{
    printf("%d,%s,%f\n", thread, what, omp_get_wtime() - since);
}

static void told(const char *what, double since)
{
    tell(omp_get_thread_num(), what, since);
}

static void work(int units)
{
    double start = omp_get_wtime();
    usleep((useconds_t)units * 100000);
    told("work", start);
}

static void arrive(void)
{
    arrivals[omp_get_thread_num()] = omp_get_wtime();
}

static void tell_end_barrier(void)
{
    tell(0, "end barrier", arrivals[0]);
    tell(1, "end barrier", arrivals[1]);
}

static void uneven(void)
{
#pragma omp parallel num_threads(2)
    {
        work(omp_get_thread_num() ? 3 : 1);
        double start = omp_get_wtime();
#pragma omp barrier
        told("barrier", start);
        work(omp_get_thread_num() ? 1 : 4);
        arrive();
    }
    tell_end_barrier();
}

static void turns(void)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
    {
        double start = omp_get_wtime();
#pragma omp critical
        {
            told("critical", start);
            work(2);
        }
#pragma omp barrier
        start = omp_get_wtime();
        omp_set_lock(&lock);
        told("lock", start);
        work(3);
        omp_unset_lock(&lock);
    }
}

/* They run in the barrier at the region's end. */
static void tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single nowait
    for (int i = 0; i < 4; i++) {
#pragma omp task
        work(1);
    }
}

static void taskwait_depend(void)
{
    static int result, has_begun;
#pragma omp parallel num_threads(2)
#pragma omp master
    {
#pragma omp task depend(out : result)
        {
            __atomic_store_n(&has_begun, 1, __ATOMIC_RELAXED);
            work(3);
        }
        double start = omp_get_wtime();
        while (!__atomic_load_n(&has_begun, __ATOMIC_RELAXED))
            usleep(100);
        told("work", start);
        start = omp_get_wtime();
#pragma omp taskwait depend(in : result)
        told("taskwait", start);
    }
    (void)result;
}

static void doacross(void)
{
#pragma omp parallel for num_threads(2) ordered(2) schedule(static, 1)
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 1; j++) {
            double start = omp_get_wtime();
#pragma omp ordered depend(sink : i - 1, j)
            told("ordered", start);
            work(i ? 0 : 3);
#pragma omp ordered depend(source)
        }
    }
}

/* The second iteration has no ordered section, and so waits for its turn as it ends. */
static void ordered_chunk(void)
{
#pragma omp parallel num_threads(2)
    {
        double start = 0;
#pragma omp for ordered schedule(static, 1) nowait
        for (int i = 0; i < 2; i++) {
            if (i == 0) {
#pragma omp ordered
                work(3);
            }
            start = omp_get_wtime();
        }
        told("ordered", start);
    }
}

int main(int count, char **words)
{
#define CASE(function)                                 \
    if (count > 1 && strcmp(words[1], #function) == 0) \
    function()
    CASE(uneven);
    CASE(turns);
    CASE(tasks);
    CASE(taskwait_depend);
    CASE(doacross);
    CASE(ordered_chunk);
}
