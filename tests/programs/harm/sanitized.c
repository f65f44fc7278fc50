/* A correct program that does a little of everything, to be built with a sanitizer. With an
 * argument it ends with one fault of each kind that a sanitizer finds. */
#include <TAU.h>
#include <perigee.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    THREADS = 3,
    ROUNDS = 50,
};

/* Leaves the stack marked as uninitialised, where the next call will have its variables. */
static __attribute__((noinline)) void soil_stack(void)
{
    char never_written[1 << 16];
    __asm__ volatile("" : : "r"(never_written) : "memory");
}

#define ON_SOILED_STACK(call) \
    do {                      \
        soil_stack();         \
        call;                 \
    } while (0)

static void use_files(const char *name)
{
    struct stat status;
    int descriptor;
    FILE *stream;
    ON_SOILED_STACK(descriptor = open(name, O_WRONLY | O_CREAT, 0600));
    ON_SOILED_STACK(write(descriptor, name, strlen(name)));
    ON_SOILED_STACK(close(descriptor));
    ON_SOILED_STACK(stat(name, &status));
    ON_SOILED_STACK(stream = fopen(name, "a"));
    ON_SOILED_STACK(fprintf(stream, "%ld", (long)status.st_size));
    ON_SOILED_STACK(fclose(stream));
    ON_SOILED_STACK(unlink(name));
}

/* The threads share the names of their regions, and nothing else. */
static void *work(void *number)
{
    char name[32];
    for (int round = 0; round < ROUNDS; round++) {
        snprintf(name, sizeof name, "round %d", round);
        ON_SOILED_STACK(perigee_begin("work"));
        ON_SOILED_STACK(perigee_begin(name));
        ON_SOILED_STACK(perigee_context_event(name, round));
        void *volatile block = malloc(1000);
        free(block);
        ON_SOILED_STACK(perigee_end(name));
        ON_SOILED_STACK(perigee_end("work"));
    }
    snprintf(name, sizeof name, "file %ld", (long)number);
    use_files(name);
    return NULL;
}

static void run_threads(void *(*routine)(void *))
{
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, routine, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* ThreadSanitizer allows this only if the parent had no other thread. */
static int run_threads_in_child(void)
{
    int status;
    if (fork() == 0) {
        run_threads(work);
        _exit(0);
    }
    wait(&status);
    return status;
}

static void use_tau(void)
{
    TAU_PROFILE_TIMER(timer, "timer", "int (void)", TAU_USER);
    TAU_REGISTER_EVENT(event, "size");
    ON_SOILED_STACK(TAU_PROFILE_START(timer));
    ON_SOILED_STACK(TAU_EVENT(event, 1));
    ON_SOILED_STACK(TAU_PROFILE_STOP(timer));
    for (int i = 0; i < 2; i++) {
        ON_SOILED_STACK(TAU_DYNAMIC_TIMER_START("numbered"));
        ON_SOILED_STACK(TAU_DYNAMIC_TIMER_STOP("numbered"));
        ON_SOILED_STACK(TAU_DISABLE_GROUP_NAME("first | second"));
        ON_SOILED_STACK(TAU_ENABLE_GROUP_NAME("first | second"));
    }
    ON_SOILED_STACK(TAU_METADATA("solver", "cg"));
    ON_SOILED_STACK(TAU_DB_DUMP_INCR());
}

#ifndef PERIGEE_DISABLE
/* Branches on what Perigee has written. */
static void read_measurements(void)
{
    perigee_region_values_t region;
    perigee_event_values_t event;
    uint64_t inclusive, exclusive;
    ON_SOILED_STACK(perigee_read_region("main", &region));
    ON_SOILED_STACK(perigee_read_event("residual", &event));
    ON_SOILED_STACK(perigee_read_counter("main", "none", &inclusive, &exclusive));
    if (region.calls != 1 || event.count != 1 || inclusive != exclusive)
        abort();

    const char **names, **metrics;
    double **exclusives, **inclusives;
    int count, width, *calls, *child_calls;
    /* NOLINTBEGIN(clang-analyzer-core.*): the linter sees TAU's macros turned off */
    ON_SOILED_STACK(TAU_GET_FUNC_NAMES(names, count));
    ON_SOILED_STACK(TAU_GET_FUNC_VALS(names, count, exclusives, inclusives, calls, child_calls,
                                      metrics, width));
    for (int i = 0; i < count; i++) {
        if (exclusives[i][0] > inclusives[i][0] || calls[i] < 0 || !*names[i])
            abort();
        free(exclusives[i]), free(inclusives[i]), free((void *)names[i]);
    }
    for (int i = 0; i < width; i++)
        free((void *)metrics[i]);
    free(exclusives), free(inclusives), free(calls), free(child_calls), free(names), free(metrics);
    /* NOLINTEND(clang-analyzer-core.*) */
}

void kokkosp_begin_parallel_for(const char *label, uint32_t device, uint64_t *id);
void kokkosp_end_parallel_for(uint64_t id);

static void use_kokkos_hooks(void)
{
    for (int i = 0; i < 2; i++) {
        uint64_t id;
        ON_SOILED_STACK(kokkosp_begin_parallel_for("kernel", 0, &id));
        if (!id)
            abort();
        ON_SOILED_STACK(kokkosp_end_parallel_for(id));
    }
}
#endif

static int unguarded;

/* Only Perigee's locks lie between the threads' accesses. */
static void *race(void *number)
{
    usleep(20000 * (long)number);
    perigee_begin(number ? "later" : "earlier");
    unguarded++;
    perigee_begin(number ? "later still" : "earlier still");
    perigee_end(number ? "later still" : "earlier still");
    perigee_end(number ? "later" : "earlier");
    return NULL;
}

/* NOLINTBEGIN(clang-analyzer-*): each of these is the fault that it seems to be */
static void *misuse_heap(void *unused)
{
    volatile int *block = malloc(5 * sizeof *block), greatest = INT_MAX;
    if (block[0] == 12345)
        usleep(1);
    block[1] = greatest + 1;
    (void)block[5];
    return unused;
}
/* NOLINTEND(clang-analyzer-*) */

int main(int argc, char **argv)
{
    (void)argv;
    ON_SOILED_STACK(perigee_begin("main"));
    run_threads(work);
    int child_status = run_threads_in_child();
    dlopen("libm.so.6", RTLD_NOW);
    while (clock() < CLOCKS_PER_SEC / 20) /* for some samples */
        continue;
    ON_SOILED_STACK(perigee_event("residual", 0.5));
    ON_SOILED_STACK(perigee_metadata("mesh", "fine"));
    ON_SOILED_STACK(perigee_snapshot("halfway"));
    ON_SOILED_STACK(perigee_phase_begin_iteration("step", 1));
    ON_SOILED_STACK(perigee_phase_end("step"));
    use_tau();
#ifndef PERIGEE_DISABLE
    read_measurements();
    use_kokkos_hooks();
#endif
    ON_SOILED_STACK(perigee_end("main"));
    printf("the child ended with %d\n", child_status);
    fflush(stdout);
    if (argc > 1) {
        run_threads(race);
        run_threads(misuse_heap);
    }
    soil_stack();
}
