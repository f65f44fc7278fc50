/* What the wrapper libraries other than MPI's need, beside core.h. Like that, it is private. */
#pragma once

#include "measure/core.h"

/* For the constructor of a wrapper that watches what every process does. It starts the recorder in
 * an MPI program, and in the first process to be given the preload; not in a launcher, nor in one
 * that only inherited it. */
EXPORTED void perigee_core_autostart(void);
/* The calling thread, if its process is recording; unlike perigee_core_attach(), this never makes
 * it one that is. NULL during Perigee's own work, on its own threads, and in a forked child. */
EXPORTED struct thread *perigee_core_observer(void);
/* Keeps the calling thread, which has made no call yet, from ever being recorded. */
EXPORTED void perigee_core_ignore_thread(void);

/* Runs a wrapper's own work, so that what it allocates or reads is not taken for the program's. */
EXPORTED void perigee_core_unobserved(void (*work)(void));

/* These find or make a region, and give REGION_OTHER past the memory limit. */
EXPORTED uint32_t perigee_core_region(struct thread *thread, enum region_kind kind,
                                      const char *name, const char *group);
/* One for a piece of code, which the command will name. `address` is just past a byte of it: a
 * return address, or a function's plus one. A known one is found by one probe. */
EXPORTED uint32_t perigee_core_code_region(struct thread *thread, enum region_kind kind,
                                           const char *group, uintptr_t address);

/* As perigee_enter and perigee_leave. */
EXPORTED void perigee_core_begin(struct thread *thread, uint32_t region);
EXPORTED void perigee_core_end(struct thread *thread, uint32_t region);

/* Whether any wrapper has asked for a region. */
bool wrapping_has_begun(void);
