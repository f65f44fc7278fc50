/* Counters, for each thread on its own. */
#pragma once

#include "format/image.h"
#include "support/counter_groups.h"

struct node;
struct thread_state;

struct thread_counters {
    uint32_t group_count; /* 0 if the thread counts nothing */
    struct counter_group groups[MOST_COUNTER_GROUPS];
    /* Running totals, without what the recorder's own set-up added. Only an estimate may fall. */
    uint64_t values[IMAGE_MOST_COUNTERS];
    uint64_t raw[IMAGE_MOST_COUNTERS]; /* the latest readings */
    uint64_t given_up; /* one bit for each counter whose readings proved to be no counts */
    bool is_suspended;
    int *errno_place; /* finding it is a call */
};

/* Set-up work. Reads PERIGEE_COUNTERS, and loads PAPI if that names any. */
void counters_prepare(void);
/* Set-up work, on the thread itself. */
void counters_start(struct thread_state *thread);
void counters_stop(struct thread_state *thread);
void counters_add_node(struct thread_state *thread, struct node *node);
/* Set-up work. Warns of the counters that no thread could read, and of any that broke down. */
void counters_warn(void);

/* The name of the counter with this place in the process's list; NULL past the last. */
const char *counter_name(uint32_t number);

/* Brings the thread's totals up to date. */
void counters_read(struct thread_state *thread);
/* As node_enter and node_leave, for a node with counts. */
void counters_enter(struct thread_state *thread, struct node *node);
uint64_t counters_leave(struct thread_state *thread, struct node *node);
/* What happens between these two is counted nowhere. */
void counters_suspend(struct thread_state *thread);
void counters_resume(struct thread_state *thread);
