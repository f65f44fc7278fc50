/* A C program that loads each of its arguments privately, and plays with it if it can. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void *play_with(void *library)
{
    void *(*make)(void) = (void *(*)(void))dlsym(library, "make");
    void (*destroy)(void *) = (void (*)(void *))dlsym(library, "destroy");
    int (*live)(void) = (int (*)(void))dlsym(library, "live");
    if (make) {
        void *thing = make();
        printf("%d", live());
        destroy(thing);
        printf(" %d\n", live());
    }
    return NULL;
}

int main(int count, char **paths)
{
    for (int i = 1; i < count; i++) {
        pthread_t thread;
        void *library = dlopen(paths[i], RTLD_NOW);
        if (!library || pthread_create(&thread, NULL, play_with, library))
            return 99;
        pthread_join(thread, NULL);
    }
    for (int i = 0; getenv("LEAK") && i < 100; i++)
        *(volatile char *)malloc(7) = 0;
    fflush(stdout);
    return 0;
}
