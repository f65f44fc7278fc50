/* A thread's open calls of instrumented functions. Each remembers its place on the machine's stack,
 * which is how those that were left by longjmp or an exception are told from those that go on. */
#pragma once

#include "measure/thread.h"

/* What a hook is told, and where it was called. */
struct hook {
    uintptr_t function;
    uintptr_t site;  /* where the function, or the one that it was inlined into, will return to */
    uintptr_t stack; /* the stack pointer before the hook was called */
    uintptr_t from;  /* where the hook will return to */
};

/* The first of a thread's frames stands for no call, and lies above every stack. */
struct frame {
    struct hook entry;
    struct node *node; /* NULL if the call has none */
};

enum {
    MOST_FRAMES = 1 << 16,
    PAGE_OF_STACK = 4096,
};

/* Whether the function of `hook` was called with this stack pointer. False if that is not plain. */
ALWAYS_INLINE __attribute__((no_sanitize("address"))) bool was_called_with(uintptr_t stack,
                                                                           struct hook hook)
{
#ifdef __aarch64__
    /* GCC begins a frame with the address of the caller's, and the return address. */
    const uintptr_t *own = (const uintptr_t *)hook.stack;
    return own[0] == stack && without_signature(own[1]) == hook.site;
#else
    return ((const uintptr_t *)stack)[-1] == hook.site;
#endif
}

/* Whether a call is plainly made by the function of `top`; or is inlined into it, and has not been
 * begun before. */
ALWAYS_INLINE __attribute__((no_sanitize("address"))) bool
is_plainly_inside(const struct frame *top, struct hook hook)
{
    if (LIKELY(top->entry.stack - hook.stack - 1 < PAGE_OF_STACK))
        return was_called_with(top->entry.stack, hook);
    if (top->entry.stack != hook.stack || top->entry.site != hook.site)
        return false;
    for (; top->entry.stack == hook.stack; top--)
        if (top->entry.from == hook.from)
            return false;
    return true;
}

/* A compiler may give up the function's stack, and then jump to the exit hook. */
ALWAYS_INLINE bool is_ended_by(const struct frame *frame, struct hook hook)
{
    return frame->entry.function == hook.function &&
           (hook.from == hook.site ? frame - 1 : frame)->entry.stack >= hook.stack;
}

/* A signal's handler finds the place right at once, and may use the rest until it is published. */
ALWAYS_INLINE void frame_push(struct thread *thread, struct hook hook, struct node *node)
{
    struct frame *frame = thread->frame + 1;
    frame->entry.stack = hook.stack;
    IN_ORDER();
    thread->frame = frame;
    IN_ORDER();
    *frame = (struct frame){hook, node};
}

/* The last frame is left to the general path, and never has a node. */
ALWAYS_INLINE bool has_room_for_frame(const struct thread *thread)
{
    return thread->frame < thread->frames + MOST_FRAMES - 2;
}

/* The general path. */
void frames_enter(struct thread_state *thread, struct hook hook);
void frames_leave(struct thread_state *thread, struct hook hook);
/* Whether `place` is deeper in the calling thread's calls than this stack pointer. */
bool lies_below(uintptr_t place, uintptr_t stack);
/* Ends the calls that lie below this stack pointer, where the thread is about to go on. */
void frames_unwind(struct thread_state *thread, uintptr_t stack);
