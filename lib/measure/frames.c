#include "measure/frames.h"

#include "measure/functions.h"
#include "measure/tree.h"

#include <signal.h>

static bool start_frames(struct thread_state *thread)
{
    struct setup setup;
    setup_begin(&setup, thread);
    struct frame *frames = private_pages(MOST_FRAMES * sizeof *frames);
    if (frames)
        frames->entry.stack = UINTPTR_MAX;
    thread->core.frame = thread->core.frames = frames;
    setup_end(&setup);
    return frames != NULL;
}

static void pop(struct thread_state *thread)
{
    struct frame *top = thread->core.frame;
    if (top->node)
        tree_leave_function(thread, top->node);
    IN_ORDER();
    thread->core.frame = top - 1;
    thread->core.frames_lacking = 0;
}

/* ---- Calls that never returned ---- */

static bool is_on(const stack_t *stack, uintptr_t address)
{
    return address - (uintptr_t)stack->ss_sp < stack->ss_size;
}

/* The stack for signals counts as below the thread's own, wherever it lies. */
static bool is_below(uintptr_t place, uintptr_t stack, const stack_t *signals)
{
    bool is_handler = is_on(signals, place);
    return is_handler == is_on(signals, stack) ? place < stack : is_handler;
}

static stack_t stack_for_signals(void)
{
    stack_t signals = {0};
    sigaltstack(NULL, &signals);
    return signals;
}

bool lies_below(uintptr_t place, uintptr_t stack)
{
    const stack_t signals = stack_for_signals();
    return is_below(place, stack, &signals);
}

void frames_unwind(struct thread_state *thread, uintptr_t stack)
{
    struct thread *core = &thread->core;
    if (core->frame == core->frames)
        return;
    const stack_t signals = stack_for_signals();
    while (core->frame > core->frames && is_below(core->frame->entry.stack, stack, &signals))
        pop(thread);
}

/* The stack pointer of a function's caller is no lower than this. The function keeps its return
 * address in its own frame, so the search cannot leave the stack. */
__attribute__((no_sanitize("address"))) static uintptr_t stack_of_caller(struct hook hook)
{
    const uintptr_t *word = (const uintptr_t *)hook.stack;
    const uintptr_t *end = word + PAGE_OF_STACK / sizeof *word;
    while (word < end && without_signature(*word) != hook.site)
        word++;
    return (uintptr_t)(word < end ? word + 1 : end);
}

static void end_abandoned_calls(struct thread_state *thread, struct hook hook)
{
    struct thread *core = &thread->core;
    if (core->frame == core->frames || is_plainly_inside(core->frame, hook))
        return;
    /* An inlined function shares the frame, and the return address, of one that goes on. */
    const struct frame *host = core->frame;
    while (host->entry.stack < hook.stack)
        host--;
    uintptr_t stack = host->entry.site == hook.site ? hook.stack : stack_of_caller(hook);
    if (core->frame->entry.stack < stack)
        frames_unwind(thread, stack);
    while (core->frame->entry.stack == hook.stack && !is_plainly_inside(core->frame, hook))
        pop(thread);
}

/* ---- The hooks ---- */

void frames_enter(struct thread_state *thread, struct hook hook)
{
    struct thread *core = &thread->core;
    uint32_t region = function_region(hook.function);
    if (region == REGION_NONE)
        region = function_learn(thread, hook.function);
    if (region == FUNCTION_EXCLUDED || (!core->frames && !start_frames(thread)))
        return;
    end_abandoned_calls(thread, hook);
    if (has_room_for_frame(core)) {
        frame_push(core, hook, NULL);
        struct frame *frame = core->frame;
        frame->node = tree_enter_function(thread, region);
        return;
    }
    if (core->frame < core->frames + MOST_FRAMES - 1)
        frame_push(core, hook, NULL);
    else
        core->frames_lacking++;
    const struct node *other = tree_enter_function(thread, REGION_OTHER);
    if (other)
        tree_leave_function(thread, other);
}

void frames_leave(struct thread_state *thread, struct hook hook)
{
    struct thread *core = &thread->core;
    if (core->frames_lacking) {
        core->frames_lacking--;
        return;
    }
    /* On another stack, places prove nothing, and the latest call of the function is taken. */
    const struct frame *frame = core->frame, *latest = NULL;
    for (; frame != core->frames && !is_ended_by(frame, hook); frame--)
        if (!latest && frame->entry.function == hook.function)
            latest = frame;
    frame = frame != core->frames ? frame : latest;
    while (frame && core->frame >= frame)
        pop(thread);
}
