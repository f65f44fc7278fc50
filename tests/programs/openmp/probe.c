/* A serial program that would use OpenMP if a runtime were there. It names what it finds. */
#include <dlfcn.h>
#include <stdio.h>

extern void omp_set_lock(void *) __attribute__((weak));
extern void GOMP_barrier(void) __attribute__((weak));

int main(int count, char **names)
{
    if (omp_set_lock)
        puts("weak omp_set_lock");
    if (GOMP_barrier)
        puts("weak GOMP_barrier");
    for (int i = 1; i < count; i++)
        if (dlsym(RTLD_DEFAULT, names[i]))
            puts(names[i]);
    return 0;
}
