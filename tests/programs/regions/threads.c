/* Regions on threads, and call trees of great size. */
#define _GNU_SOURCE
#include "../cases.h"

#include <perigee.h>

#include <dirent.h>
#include <pthread.h>
#include <unistd.h>

static void *repeat(void *count)
{
    for (long i = 0; i < (long)count; i++) {
        PERIGEE_SCOPE("work");
        PERIGEE_SCOPE("part");
    }
    return NULL;
}

static void run_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, argument) == 0);
    pthread_join(thread, NULL);
}

/* Thread n makes 10,000 n calls, and all start together, before the first thread has called. */
static void together(void)
{
    pthread_t threads[8];
    for (long i = 0; i < 8; i++)
        pthread_create(&threads[i], NULL, repeat, (void *)((i + 1) * 10000));
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    PERIGEE_SCOPE("first");
}

static int count_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void short_lived(void)
{
    repeat((void *)1);
    int before = count_descriptors();
    for (long i = 0; i < case_number(); i++)
        run_thread(repeat, (void *)3);
    CHECK(count_descriptors() == before);
}

static void in_key_destructor(void *unused)
{
    (void)unused;
    PERIGEE_SCOPE("destructor");
}

static void *leave_open(void *unused)
{
    pthread_key_t key;
    perigee_begin("left open");
    pthread_key_create(&key, in_key_destructor);
    pthread_setspecific(key, &key);
    pthread_exit(unused);
}

static void thread_exit(void)
{
    run_thread(leave_open, NULL);
    usleep(300000);
}

static void *never_stop(void *unused)
{
    for (unsigned i = 0;; i++) {
        char name[32];
        snprintf(name, sizeof name, "region %u", i % 20000);
        PERIGEE_SCOPE(name);
    }
    return unused;
}

static void busy_at_exit(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, never_stop, NULL);
    PERIGEE_FUNCTION();
    usleep(20000);
}

static void *outlive_main(void *unused)
{
    usleep(100000);
    PERIGEE_SCOPE("after main");
    printf("still buffered at the end\n");
    return unused;
}

static void main_exits_first(void)
{
    pthread_t thread;
    repeat((void *)1);
    pthread_create(&thread, NULL, outlive_main, NULL);
    pthread_exit(NULL);
}

/* n outer regions, each with the same n inner ones. */
static void square(void)
{
    long side = case_number();
    for (long i = 0; i < side * side; i++) {
        char outer[32], inner[32];
        snprintf(outer, sizeof outer, "outer %ld", i / side);
        snprintf(inner, sizeof inner, "inner %ld", i % side);
        PERIGEE_SCOPE(outer);
        PERIGEE_SCOPE(inner);
    }
}

static long resident_pages(void)
{
    char line[128];
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(line, sizeof line, file));
    fclose(file);
    return strtol(strchr(line, ' '), NULL, 10);
}

static void calls_and_terms(long count)
{
    repeat((void *)(100 * count));
    for (long i = 0; i < count; i++)
        perigee_metadata_integer("progress", i);
}

static void many_calls(void)
{
    calls_and_terms(1000);
    usleep(900000); /* for the timeline to have made its two records */
    resident_pages();
    long before = resident_pages();
    calls_and_terms(50000);
    printf("%ld\n", (resident_pages() - before) * getpagesize());
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(together),         CASE(short_lived), CASE(thread_exit), CASE(busy_at_exit),
        CASE(main_exits_first), CASE(square),      CASE(many_calls),  {0}};
    return run_case(argc, argv, cases);
}
