/* Its constructor, which holds the loader's lock, waits for a thread that makes the first call. */
#include <perigee.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void *work(void *unused)
{
    PERIGEE_SCOPE("in plugin");
    return unused;
}

__attribute__((constructor)) static void set_up(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    if (getenv("PLUGIN_EXITS")) {
        puts("giving up");
        exit(5);
    }
}
