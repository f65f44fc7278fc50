/* Looks for MPI and OpenMP in every way that a program can. With -DLIBRARY it is a library, which
 * looks from its constructor. Otherwise it looks, loads each library that it is given, and after
 * each looks again. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

/* clang-format off */
#define NAMES(X)                                                                                \
    X(MPI_Init) X(MPI_Barrier) X(MPI_BARRIER) X(mpi_barrier_) X(mpi_barrier_f08_) X(mpi_send)   \
    X(mpi_send_fts_) X(GOMP_parallel) X(GOMP_barrier) X(omp_set_lock) X(omp_set_lock_)
/* clang-format on */

#define X(name) extern void name(void) __attribute__((weak));
NAMES(X)
#undef X

static void look_for(const char *name, void (*weak)(void))
{
    void *program = dlopen(NULL, RTLD_LAZY);
    printf("%s: weak %d", name, weak != NULL);
    printf(", default %d", dlsym(RTLD_DEFAULT, name) != NULL);
    printf(", error %d", dlerror() != NULL);
    printf(", next %d", dlsym(RTLD_NEXT, name) != NULL);
    printf(", program %d\n", dlsym(program, name) != NULL);
}

__attribute__((constructor)) static void look(void)
{
#define X(name) look_for(#name, name);
    NAMES(X)
#undef X
}

#ifndef LIBRARY
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        printf("loaded %d\n", dlopen(argv[i], RTLD_NOW | RTLD_GLOBAL) != NULL);
        look();
    }
    return 0;
}
#endif
