/* Allocations whose sums are known. The argument names the case. */
#define _GNU_SOURCE
#include <perigee.h>

#include <assert.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define IN(name) for (int once = (perigee_begin(name), 1); once; once = 0, perigee_end(name))

enum {
    THREADS = 4,
    EACH = 50000
};

static void *kept[THREADS][EACH];
static volatile size_t too_much = SIZE_MAX / 2;

static void forms(void)
{
    void **p = kept[0];
    IN("plain")
    {
        errno = EDOM;
        p[0] = malloc(100);
        p[1] = calloc(3, 7);
        free(malloc(1000));
        free(NULL);
        assert(errno == EDOM);
    }
    IN("resize")
    {
        p[2] = reallocarray(realloc(realloc(NULL, 10), 5000), 4, 5);
        assert(!realloc(p[2], too_much) && !reallocarray(p[2], too_much, 4) && errno == ENOMEM);
        assert(!malloc(too_much) && !realloc(malloc(3), 0));
    }
    IN("aligned")
    {
        assert(posix_memalign(&p[3], 256, 300) == 0 && posix_memalign(&p[4], 3, 8) == EINVAL);
        p[4] = aligned_alloc(512, 1024);
        p[5] = memalign(64, 65);
        p[6] = valloc(11);
        assert((uintptr_t)p[3] % 256 + (uintptr_t)p[4] % 512 + (uintptr_t)p[6] % 4096 == 0);
    }
    IN("elsewhere")
    free(p[4]);
    printf("%zu\n", malloc_usable_size(p[0]));
}

static void marks(void)
{
    IN("outer")
    {
        void *base = malloc(1000000);
        IN("inner")
        for (int i = 0; i < 3; i++)
            free(malloc(500000));
        free(base);
    }
    IN("later")
    free(malloc(70));
}

static void pausing(void)
{
    IN("around")
    {
        void *before = malloc(10);
        perigee_pause();
        void *during = malloc(200);
        free(before);
        perigee_resume();
        free(during);
        kept[0][0] = malloc(3000);
    }
}

static pthread_barrier_t barrier;

/* Frees all but one of its neighbour's blocks, while that allocates more. */
static void *trade(void *argument)
{
    intptr_t self = (intptr_t)argument;
    IN("trade")
    {
        for (int i = 0; i < EACH; i++)
            kept[self][i] = malloc(24);
        pthread_barrier_wait(&barrier);
        for (int i = 1; i < EACH; i++) {
            free(kept[(self + 1) % THREADS][i]);
            free(malloc(8));
        }
    }
    return NULL;
}

static void threads(void)
{
    pthread_t all[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int round = 0; round < 2; round++) {
        for (intptr_t i = 0; i < THREADS; i++)
            pthread_create(&all[i], NULL, trade, (void *)i);
        for (int i = 0; i < THREADS; i++)
            pthread_join(all[i], NULL);
    }
    free(kept[0][0]);
}

static void *churn(void *unused)
{
    for (;;)
        free(malloc(40));
    return unused;
}

static void forks(void)
{
    pthread_t other;
    pthread_create(&other, NULL, churn, NULL);
    IN("parent")
    kept[0][0] = malloc(77);
    for (int i = 0; i < 50; i++) {
        int status;
        if (fork() == 0) {
            free(kept[0][0]);
            IN("parent")
            free(malloc(40));
            _exit(0);
        }
        assert(wait(&status) > 0 && status == 0);
    }
}

static void leave(int number)
{
    (void)number;
    exit(0);
}

static void interrupted(void)
{
    signal(SIGALRM, leave);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
    IN("busy")
    churn(NULL);
}

static void many(void)
{
    IN("many")
    for (int i = 0; i < THREADS * EACH; i++)
        kept[i / EACH][i % EACH] = malloc(10);
}

static void killed(void)
{
    IN("hold")
    {
        kept[0][0] = memset(malloc(50 << 20), 1, 50 << 20);
        puts("ready");
        fflush(stdout);
        pause();
    }
}

int main(int argc, char **argv)
{
    static char buffer[BUFSIZ];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
#define CASE(name)                               \
    if (argc > 1 && strcmp(argv[1], #name) == 0) \
    name()
    CASE(forms);
    CASE(marks);
    CASE(pausing);
    CASE(threads);
    CASE(forks);
    CASE(interrupted);
    CASE(many);
    CASE(killed);
    return 0;
}
