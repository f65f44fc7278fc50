/* What the threads of a parallel region record, whichever runtime tells of it. This adds no
 * synchronisation of its own: see measure/late_ends.h. */
#pragma once

#include "format/openmp_waits.h"
#include "support/compiler.h"

struct team;

/* On the thread that starts a region. `code` is an address just past a byte of the function that
 * names it. NULL if it is not measured; either way, team_end() must follow. */
struct team *team_begin(uintptr_t code);
/* Once the runtime has passed the region's last barrier. */
void team_end(void);
/* On every thread, before its share of the work; `team` may be NULL. */
void team_join(struct team *team);
/* On every thread, on reaching the region's last barrier. A second call does nothing. */
void team_arrive(void);

bool is_in_team(void);
/* Whether the caller is a master that has yet to join its team. */
bool is_starting_team(void);
/* For OMPT: that of the call which began the region. */
const void **team_return_address(struct team *team);

/* Waits are measured only inside a region. wait_end() does nothing if none was begun. */
void wait_begin(enum wait wait);
void wait_end(void);
/* One that has just ended, and began at this perigee_core_ticks(). */
void wait_was(enum wait wait, uint64_t since);

/* A task that a waiting thread runs is work. The first gives what the second needs. */
enum wait task_begin(void);
void task_end(enum wait interrupted);
