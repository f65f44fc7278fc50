/* Threads of one rank that each talk to themselves, and so keep taking one another's handles. */
#include "cases.h"

#include <pthread.h>

enum {
    THREADS = 4,
    ROUNDS = 20000
};

static MPI_Comm comms[THREADS];
static MPI_Request handed_over[THREADS];

/* Thread t sends t + 1 bytes a round. */
static void *exchange(void *argument)
{
    int number = (int)(size_t)argument;
    char room[16];
    MPI_Wait(&handed_over[number], MPI_STATUS_IGNORE);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request requests[2];
        MPI_Comm comm = round % 3 ? comms[number] : WORLD;
        MPI_Irecv(room, sizeof room, MPI_BYTE, round % 2 ? MPI_ANY_SOURCE : 0, number, comm,
                  &requests[0]);
        MPI_Issend(out, number + 1, MPI_BYTE, 0, number, comm, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Comm_free(&comms[number]);
    return NULL;
}

static void handle_reuse(void)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        MPI_Comm_dup(WORLD, &comms[i]);
        MPI_Irecv(in + 100 * i, 100, MPI_BYTE, MPI_ANY_SOURCE, 99, comms[i], &handed_over[i]);
        MPI_Send(out, 50, MPI_BYTE, 0, 99, comms[i]);
    }
    for (size_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, exchange, (void *)i) == 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

RUN_CASES(MPI_THREAD_MULTIPLE, CASE(handle_reuse))
