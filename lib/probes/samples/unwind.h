/* Walks the stack of an interrupted thread, in its signal handler. It takes no lock, allocates
 * nothing, and reads only the thread's own stacks and the modules' unwind tables. */
#pragma once

#include "probes/samples/code_map.h"
#include "probes/samples/unwind_rules.h"

#include <ucontext.h>

struct stack_range {
    uintptr_t low, high;
};

/* One for each thread. It is too large for a stack that may be small. */
struct unwinder {
    /* The present frame. Its address is just past a byte of its instruction, as a return address
     * is. The object is all zeros if no module holds that. */
    uintptr_t address;
    struct code_object object;

    struct stack_range own;       /* as much of the thread's stack as is known */
    uintptr_t floor;              /* which cannot reach below this */
    struct stack_range alternate; /* its signal stack */
    struct stack_range readable;  /* the part of either that is in use */
    uintptr_t registers[REGISTER_COUNT], callers[REGISTER_COUNT];
    struct frame_rules rules;
};

enum unwind_step {
    UNWIND_MOVED,
    UNWIND_ENDED, /* that was the outermost frame */
    UNWIND_LOST,
};

/* For the calling thread. */
void unwinder_prepare(struct unwinder *unwinder);
/* Moves to the interrupted frame, and then to each caller. Both may change errno. */
void unwind_begin(struct unwinder *unwinder, const ucontext_t *context);
enum unwind_step unwind_next(struct unwinder *unwinder);
