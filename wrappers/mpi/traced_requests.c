#include "mpi/traced_requests.h"

#include "measure/map.h"

#include <pthread.h>

enum {
    /* A program need not wait for its sends. Past this many, their ends are not followed. */
    MOST_REQUESTS = 1 << 18
};

struct queue {
    struct traced_request *oldest, *newest;
    bool has_plan;
    struct trace_operation plan;
};

static struct {
    pthread_mutex_t lock;
    struct map queues;
    struct traced_request *free, *abandoned;
    size_t open_count;
    uint64_t last_serial;
} requests = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool lock(void)
{
    return mpi.has_threads && pthread_mutex_lock(&requests.lock) == 0;
}

static void unlock(const bool *is_locked)
{
    if (*is_locked)
        pthread_mutex_unlock(&requests.lock);
}

#define LOCKED __attribute__((cleanup(unlock), unused)) const bool is_locked = lock()

static void push(struct traced_request **list, struct traced_request *request)
{
    request->next = *list;
    STORE(*list, request);
}

static void release(struct traced_request *request)
{
    requests.open_count--;
    push(&requests.free, request);
}

static struct queue *queue_for(handle_t handle)
{
    struct queue *queue = map_find(&requests.queues, handle, 0);
    if (!queue && (queue = perigee_core_allocate(sizeof *queue)) &&
        !perigee_core_map_add(&requests.queues, handle, 0, queue))
        queue = NULL;
    return queue;
}

uint64_t request_serial(void)
{
    LOCKED;
    return ++requests.last_serial;
}

struct traced_request *request_add(handle_t handle, const struct trace_operation *begun)
{
    LOCKED;
    bool is_followed = begun->kind == OPERATION_POST || requests.open_count < MOST_REQUESTS;
    struct queue *queue = is_followed ? queue_for(handle) : NULL;
    struct traced_request *request = queue ? requests.free : NULL;
    if (request)
        requests.free = request->next;
    else if (queue)
        request = perigee_core_allocate(sizeof *request);
    if (!request)
        return NULL;
    requests.open_count++;
    *request = (struct traced_request){.begun = *begun};
    *(queue->oldest ? &queue->newest->next : &queue->oldest) = request;
    return queue->newest = request;
}

struct traced_request *request_take(handle_t handle)
{
    LOCKED;
    struct queue *queue = map_find(&requests.queues, handle, 0);
    struct traced_request *request = queue ? queue->oldest : NULL;
    if (request)
        queue->oldest = request->next;
    return request;
}

void request_put_back(handle_t handle, struct traced_request *request)
{
    LOCKED;
    struct queue *queue = queue_for(handle);
    if (queue && !queue->oldest)
        queue->newest = request;
    push(queue ? &queue->oldest : &requests.abandoned, request);
}

void request_note_cancellation(handle_t handle)
{
    LOCKED;
    struct queue *queue = map_find(&requests.queues, handle, 0);
    if (queue && queue->oldest)
        queue->oldest->is_cancelled = true;
}

void request_end(struct traced_request *request)
{
    LOCKED;
    release(request);
}

void request_abandon(struct traced_request *request)
{
    LOCKED;
    if (request->begun.request)
        push(&requests.abandoned, request);
    else
        release(request);
}

uint64_t request_next_abandoned(void)
{
    if (LIKELY(!LOAD(requests.abandoned)))
        return 0;
    LOCKED;
    struct traced_request *request = requests.abandoned;
    if (!request)
        return 0;
    STORE(requests.abandoned, request->next);
    release(request);
    return request->begun.request;
}

void request_set_plan(handle_t handle, const struct trace_operation *plan)
{
    LOCKED;
    struct queue *queue = plan ? queue_for(handle) : map_find(&requests.queues, handle, 0);
    if (queue)
        queue->has_plan = plan != NULL;
    if (queue && plan)
        queue->plan = *plan;
}

const struct trace_operation *request_plan(handle_t handle)
{
    const struct queue *queue = map_find(&requests.queues, handle, 0);
    return queue && queue->has_plan ? &queue->plan : NULL;
}
