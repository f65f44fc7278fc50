/* Threads that do known things to the kernel's account. */
#define _GNU_SOURCE
#include <perigee.h>

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static void *burn(void *unused)
{
    PERIGEE_FUNCTION();
    struct timespec used;
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    while (used.tv_nsec < 300000000);
    return unused;
}

static void *doze(void *unused)
{
    PERIGEE_FUNCTION();
    for (int i = 0; i < 200; i++)
        usleep(100);
    return unused;
}

static void *touch(void *unused)
{
    PERIGEE_FUNCTION();
    size_t page = (size_t)getpagesize();
    char *pages =
        mmap(NULL, 5000 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, 5000 * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < 5000; i++)
        pages[i * page] = 1;
    return unused;
}

static void *roam(void *allowed)
{
    PERIGEE_FUNCTION();
    for (int cpu = 0, moves = 0; moves < 100; cpu = (cpu + 1) % CPU_SETSIZE) {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        moves +=
            CPU_ISSET(cpu, (cpu_set_t *)allowed) && sched_setaffinity(0, sizeof one, &one) == 0;
    }
    return NULL;
}

int main(void)
{
    PERIGEE_FUNCTION();
    cpu_set_t allowed, first;
    sched_getaffinity(0, sizeof allowed, &allowed);
    void *(*const alone[])(void *) = {doze, touch, roam};
    pthread_t threads[2];
    for (int i = 0; i < 3; i++) {
        pthread_create(threads, NULL, alone[i], &allowed);
        pthread_join(*threads, NULL);
    }
    CPU_ZERO(&first);
    CPU_SET(sched_getcpu(), &first);
    sched_setaffinity(0, sizeof first, &first);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, burn, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
