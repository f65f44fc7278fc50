#include "model/read_ahead.h"

#include <pthread.h>
#include <semaphore.h>

enum {
    WORTH_A_THREAD = 64,
    DEPTH = 8
};

struct reading {
    struct profile profile;
    struct error error;
    bool is_read;
};

struct read_ahead {
    const char *run;
    struct roster *roster;
    size_t taken;
    bool has_thread;
    pthread_t thread;
    sem_t free_places, full_places;
    struct reading ring[DEPTH];
};

static void wait_for(sem_t *place)
{
    while (sem_wait(place))
        continue;
}

static struct reading *place_of(struct read_ahead *reader, size_t number)
{
    return &reader->ring[reader->has_thread ? number % DEPTH : 0];
}

static void read_into_ring(struct read_ahead *reader, size_t number)
{
    struct reading *reading = place_of(reader, number);
    /* Here, since malloc is slow when one thread frees what another allocates. */
    profile_free(&reading->profile);
    reading->is_read = member_read(reader->run, &reader->roster->members.items[number],
                                   &reading->profile, &reading->error);
}

static void *read_all(void *argument)
{
    struct read_ahead *reader = argument;
    for (size_t number = 0; number < reader->roster->members.count; number++) {
        wait_for(&reader->free_places);
        read_into_ring(reader, number);
        sem_post(&reader->full_places);
    }
    return NULL;
}

struct read_ahead *read_ahead_start(const char *run, struct roster *roster)
{
    struct read_ahead *reader = allocate(1, sizeof *reader);
    reader->run = run;
    reader->roster = roster;
    sem_init(&reader->free_places, 0, DEPTH);
    sem_init(&reader->full_places, 0, 0);
    reader->has_thread = roster->members.count >= WORTH_A_THREAD;
    if (reader->has_thread && pthread_create(&reader->thread, NULL, read_all, reader))
        reader->has_thread = false;
    return reader;
}

struct profile *read_ahead_next(struct read_ahead *reader, struct error *error)
{
    if (reader->taken)
        sem_post(&reader->free_places);
    if (reader->has_thread)
        wait_for(&reader->full_places);
    else
        read_into_ring(reader, reader->taken);
    struct reading *reading = place_of(reader, reader->taken++);
    *error = reading->error;
    return reading->is_read ? &reading->profile : NULL;
}

void read_ahead_end(struct read_ahead *reader)
{
    if (reader->has_thread)
        pthread_join(reader->thread, NULL);
    for (size_t i = 0; i < DEPTH; i++)
        profile_free(&reader->ring[i].profile);
    sem_destroy(&reader->free_places);
    sem_destroy(&reader->full_places);
    free(reader);
}
