/* A recorded thread, from its first call to its end, and the set-up work done on its behalf. */
#pragma once

#include "measure/arena.h"
#include "measure/core.h"
#include "measure/hot_probes.h"

#include <fenv.h>
#include <locale.h>
#include <signal.h>

/* A begin that has no node of its own, because of a pause or a limit, but still expects its end. */
struct skipped {
    const struct node *under; /* the current node while it is open */
    uint32_t region;
    bool opened_other; /* `under` was entered for it */
    uint64_t repeats;
};

enum {
    GUESS_COUNT = 2048
};

struct thread_state {
    struct thread core;
    bool is_live; /* false in a forked child, which sees zeros */
    struct cursor cursor;
    struct node *root;
    struct node *last_resort; /* counts calls when not even an "(other)" node can be had */
    uint32_t node_count;
    bool is_full; /* it has met the limit on nodes or on memory */
    uint32_t nested_iteration_count;
    struct map peers, sizes, events;
    struct image_peer *other_peer;

    struct skipped *skipped;
    size_t skipped_count, skipped_capacity;
    uint64_t nameless_depth; /* begins past the capacity of that stack */

    struct thread_counters counters;
    int exit_rounds;
    struct thread_state *next_of_all, *next_free;
    /* The node that a name at some address last led to. Only a guess, since the text may change. */
    struct node *guesses[GUESS_COUNT];
};

static inline struct thread_state *state_of(struct thread *thread)
{
    return (struct thread_state *)thread;
}

/* The calling thread, as perigee_core_attach(). */
struct thread_state *thread_attach(void);
/* The same, but only if it has been attached before. */
struct thread_state *thread_if_attached(void);
/* Makes thread 0, which exists whether or not it ever calls. NULL if there is no memory. */
struct thread_state *threads_start(void);
/* Thread 0, if it is the caller and has not attached; else NULL. */
struct thread_state *thread_if_unattached_first(void);
/* In a forked child. */
void thread_forget(void);

bool is_paused(void);
/* The ticks for which the process has been paused so far. */
uint64_t paused_ticks(void);
/* While any region is off, every thread takes the general path, which looks. Set-up work. */
void threads_note_regions_off(bool is_any_off);
/* Sets core.is_fast after anything that it depends on has changed. */
void thread_choose_path(struct thread_state *thread);

static inline uint64_t thread_ticks(const struct thread_state *thread)
{
    return clock_ticks() - thread->core.setup;
}

/* Brackets the recorder's own work. Meanwhile signals wait, since a handler might jump away from
 * a lock; Perigee calls from this thread are ignored, since they come from an allocator or a fault;
 * the thread cannot be cancelled or trap; and its clock and counters stand still. Afterwards errno,
 * the locale and the floating-point flags are as they were. */
struct setup {
    struct thread_state *thread; /* may be NULL */
    uint64_t start;
    int saved_errno, cancel_state;
    locale_t locale;
    fenv_t floating_point;
    sigset_t signal_mask; /* the program's */
};

void setup_begin(struct setup *setup, struct thread_state *thread);
void setup_end(struct setup *setup);
bool is_in_setup(void);
/* During set-up work: the signals that the program itself has blocked on this thread. */
const sigset_t *setup_program_mask(void);
