/* One OpenMP construct for each argument. Each case prints a result. */
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static long sum;

static void add(long amount)
{
    __atomic_add_fetch(&sum, amount, __ATOMIC_RELAXED);
}

static long fibonacci(int n)
{
    long a = n, b = 0;
    if (n >= 2) {
#pragma omp task shared(a)
        a = fibonacci(n - 1);
#pragma omp task shared(b) untied
        b = fibonacci(n - 2);
#pragma omp taskwait
    }
    return a + b;
}

#define LOOP(clauses) _Pragma(clauses) for (int i = 0; i < 100; i++) add(i)

/* Thirteen regions on the first thread, one of them inside another. */
static void all(void)
{
    long reduced = 0;
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
    LOOP("omp parallel for schedule(static, 3)");
    LOOP("omp parallel for schedule(dynamic)");
    LOOP("omp parallel for schedule(guided)");
    LOOP("omp parallel for schedule(runtime)");
    LOOP("omp parallel for schedule(monotonic: dynamic)");
    LOOP("omp parallel for schedule(monotonic: guided)");
    LOOP("omp parallel for schedule(monotonic: runtime)");
    LOOP("omp parallel for schedule(nonmonotonic: runtime)");
#pragma omp parallel sections
    {
#pragma omp section
        add(1);
#pragma omp section
        add(2);
    }
#pragma omp parallel reduction(task, + : reduced)
    {
#pragma omp task in_reduction(+ : reduced)
        reduced += 5;
    }
#pragma omp parallel
    {
        int copied;
#pragma omp single copyprivate(copied)
        copied = (int)fibonacci(12);
        add(copied);
#pragma omp barrier
#pragma omp for ordered schedule(dynamic)
        for (int i = 0; i < 10; i++) {
#pragma omp ordered
            sum = 2 * sum + i;
        }
        omp_set_nest_lock(&lock);
        omp_set_nest_lock(&lock);
        add(omp_test_nest_lock(&lock));
        for (int i = 0; i < 3; i++)
            omp_unset_nest_lock(&lock);
#pragma omp single
        LOOP("omp taskloop");
    }
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
    add(1);
    add(reduced);
}

static void cancelled(void)
{
    for (int i = 0; i < 20; i++) {
#pragma omp parallel num_threads(3)
        {
#pragma omp cancel parallel if (omp_get_thread_num() == i % 3)
#pragma omp barrier
            add(1);
        }
    }
}

#ifndef __clang__
void GOMP_parallel_start(void (*body)(void *), void *data, unsigned threads);
void GOMP_parallel_end(void);

static void old_body(void *amount)
{
#pragma omp barrier
#pragma omp task
    add(*(long *)amount);
}

/* What GCC made of a region before 4.9, which is left to run unmeasured. */
static void old(void)
{
    for (long amount = 1; amount <= 4; amount++) {
        GOMP_parallel_start(old_body, &amount, 3);
        old_body(&amount);
        GOMP_parallel_end();
    }
}
#endif

static void forked(void)
{
#pragma omp parallel num_threads(1)
    {
        pid_t child = fork();
        int status;
        if (child && waitpid(child, &status, 0) == child)
            add(status + 1);
    }
}

static void *idle(void *argument)
{
    return argument;
}

static void plain(void)
{
    for (long i = 1; i <= 3; i++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, idle, (void *)i);
        pthread_join(thread, &result);
        add((long)result);
    }
}

/* So that it can be a library too. */
long run_case(const char *name)
{
#define CASE(function)                \
    if (strcmp(name, #function) == 0) \
    function()
    sum = 0;
    CASE(all);
    CASE(cancelled);
    CASE(forked);
    CASE(plain);
#ifndef __clang__
    CASE(old);
#endif
    return sum;
}

int main(int count, char **words)
{
    for (int i = 1; i < count; i++)
        printf("%ld\n", run_case(words[i]));
}
