/* Each hook tries the inline path, and otherwise makes a tail call. */
#include "bindings/instrument.h"

#include "bindings/forward.h"
#include "measure/frames.h"
#include "measure/functions.h"
#include "measure/jumps.h"
#include "measure/quick.h"

#define THIS_HOOK(function, site)                                             \
    ((struct hook){(uintptr_t)(function), (uintptr_t)(site), CALLERS_STACK(), \
                   (uintptr_t)__builtin_return_address(0)})

NEVER_INLINE void perigee_functions_enter(uintptr_t function, uintptr_t site, uintptr_t stack,
                                          uintptr_t from)
{
    struct thread_state *thread = thread_attach();
    if (thread)
        frames_enter(thread, (struct hook){function, site, stack, from});
    else
        FORWARD(perigee_functions_enter, (void)0, function, site, stack, from);
}

NEVER_INLINE void perigee_functions_leave(uintptr_t function, uintptr_t site, uintptr_t stack,
                                          uintptr_t from)
{
    struct thread_state *thread = thread_if_attached();
    if (thread)
        frames_leave(thread, (struct hook){function, site, stack, from});
    else
        FORWARD(perigee_functions_leave, (void)0, function, site, stack, from);
}

void perigee_functions_unwind(uintptr_t stack)
{
    if (thread_if_attached())
        perigee_core_jump(stack);
    else
        FORWARD(perigee_functions_unwind, (void)0, stack);
}

ALWAYS_INLINE bool enter_function_quickly(struct thread *thread, uint32_t region, struct hook hook)
{
    if (UNLIKELY(!LOAD(thread->is_fast) || !thread->frame || !has_room_for_frame(thread) ||
                 !is_plainly_inside(thread->frame, hook)))
        return false;
    struct node *node = node_find(thread, region);
    if (UNLIKELY(!node || (node->stored.calls >= node->review_at && node->is_plain)))
        return false;
    frame_push(thread, hook, node);
    if (LIKELY(node->is_plain))
        node_enter(thread, node);
    else
        enter_known_node(thread, node);
    return true;
}

/* Apart from the hook, so that an excluded function saves no registers. */
static NEVER_INLINE __attribute__((no_sanitize("address"))) void
enter_function(uintptr_t function, uintptr_t site, uintptr_t stack, uintptr_t from, uint32_t region)
{
    const struct hook hook = {function, site, stack, from};
    if (UNLIKELY(!enter_function_quickly(perigee_core_thread, region, hook)))
        perigee_functions_enter(function, site, stack, from);
}

void __cyg_profile_func_enter(void *function, void *site)
{
    const struct hook hook = THIS_HOOK(function, site);
    uint32_t region = function_region(hook.function);
    if (region != FUNCTION_EXCLUDED)
        enter_function(hook.function, hook.site, hook.stack, hook.from, region);
}

ALWAYS_INLINE void leave_frame(struct thread *thread, struct frame *top)
{
    leave_current_node(thread);
    IN_ORDER();
    thread->frame = top - 1;
}

/* Apart from the hook, so that a plain node saves no registers. */
static NEVER_INLINE void leave_special_frame(struct thread *thread, struct frame *top)
{
    leave_frame(thread, top);
}

void __cyg_profile_func_exit(void *function, void *site)
{
    const struct hook hook = THIS_HOOK(function, site);
    struct thread *thread = perigee_core_thread;
    struct frame *top = thread->frame;
    if (LIKELY(top && is_ended_by(top, hook) && LOAD(thread->is_fast) &&
               top->node == thread->current)) {
        if (LIKELY(top->node->is_plain))
            leave_frame(thread, top);
        else
            leave_special_frame(thread, top);
    } else if (function_region(hook.function) != FUNCTION_EXCLUDED) {
        perigee_functions_leave(hook.function, hook.site, hook.stack, hook.from);
    }
}

void perigee_core_function_enter(void *function, void *site)
    __attribute__((alias("__cyg_profile_func_enter")));
void perigee_core_function_exit(void *function, void *site)
    __attribute__((alias("__cyg_profile_func_exit")));
