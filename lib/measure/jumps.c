#include "measure/jumps.h"

#include "measure/frames.h"
#include "measure/hot_probes.h"

bool perigee_core_has_calls_to_leave(void)
{
    const struct thread_state *thread = thread_if_attached();
    return thread && (thread->core.mpi_frame || file_call_frame() ||
                      thread->core.frame != thread->core.frames);
}

/* A handler's or a callback's own functions lie inside the call, and so end before it. */
static void leave_call(struct thread_state *thread, uintptr_t frame, uintptr_t stack,
                       void (*abandon)(struct thread *))
{
    if (!frame || lies_below(stack, frame))
        return;
    frames_unwind(thread, frame);
    abandon(&thread->core);
}

void perigee_core_jump(uintptr_t stack)
{
    struct thread_state *thread = thread_if_attached();
    if (!thread)
        return;
    leave_call(thread, file_call_frame(), stack, file_calls_abandon);
    leave_call(thread, thread->core.mpi_frame, stack, perigee_core_abandon_mpi);
    frames_unwind(thread, stack);
}
