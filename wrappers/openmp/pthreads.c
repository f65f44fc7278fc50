/* Makes a thread appear in the profile from its start, unless it is MPI's or Perigee's own. */
#include "measure/wrapping.h"
#include "openmp/pool.h"
#include "openmp/team.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

/* A thread with less stack than this is left alone, until it calls Perigee itself. */
#define LEAST_STACK_SIZE ((size_t)64 << 10)

typedef void *routine_t(void *);
typedef int create_t(pthread_t *, const pthread_attr_t *, routine_t *, void *);

/* What a new thread is handed. */
struct parcel {
    struct pooled pooled;
    bool is_for_mpi;
    routine_t *routine;
    void *argument;
};

static struct pooled *parcels;
static create_t *next_create;
static bool is_behind_sanitizer;
static THREAD_LOCAL bool belongs_to_mpi;

/* Under a name of its own, since glibc's declaration has reserved names for the parameters. */
EXPORTED create_t create_thread __asm__("pthread_create");

/* Only their presence matters. */
extern EXPORTED void MPI_Init(void) __attribute__((weak));
extern EXPORTED void sanitizer_hook(void) __asm__("__sanitizer_set_report_path")
    __attribute__((weak));

static void *start_thread(void *argument)
{
    struct parcel *parcel = argument;
    routine_t *routine = parcel->routine;
    argument = parcel->argument;
    belongs_to_mpi = parcel->is_for_mpi;
    pool_return(&parcel->pooled);
    if (belongs_to_mpi)
        perigee_core_ignore_thread();
    else
        perigee_core_observer();
    return routine(argument);
}

static create_t *find_next_create(void)
{
    create_t *create = LOAD_ACQUIRE(next_create);
    if (create)
        return create;
    /* A sanitizer in the executable passes its own start routine, before which nothing may run. */
    STORE(is_behind_sanitizer,
          sanitizer_hook && dlsym(RTLD_DEFAULT, "pthread_create") != (void *)create_thread);
    create = (create_t *)dlsym(RTLD_NEXT, "pthread_create");
    STORE_RELEASE(next_create, create);
    return create;
}

static bool has_room(const pthread_attr_t *attributes)
{
    size_t size;
    return !attributes || pthread_attr_getstacksize(attributes, &size) || size >= LEAST_STACK_SIZE;
}

/* A call that was left by longjmp lies below this frame. A callback's team is the program's. */
static bool is_in_mpi(const struct thread *thread)
{
    return thread->mpi_frame > (uintptr_t)__builtin_frame_address(0) && !is_starting_team();
}

int create_thread(pthread_t *restrict thread, const pthread_attr_t *restrict attributes,
                  routine_t *routine, void *restrict argument)
{
    create_t *create = find_next_create();
    if (!create)
        return EAGAIN;
    const struct thread *creator = LOAD(is_behind_sanitizer) ? NULL : perigee_core_observer();
    bool is_for_mpi = belongs_to_mpi || (creator && is_in_mpi(creator));
    struct parcel *parcel = is_for_mpi || (creator && has_room(attributes))
                                ? pool_take(&parcels, sizeof *parcel)
                                : NULL;
    if (!parcel)
        return create(thread, attributes, routine, argument);

    parcel->routine = routine;
    parcel->argument = argument;
    parcel->is_for_mpi = is_for_mpi;
    int failure = create(thread, attributes, start_thread, parcel);
    if (failure)
        pool_return(&parcel->pooled);
    return failure;
}

/* Where MPI may be called, that starts the recorder, or else the first parallel region does. */
__attribute__((constructor)) static void on_load(void)
{
    find_next_create();
    if (!MPI_Init)
        perigee_core_autostart();
}
