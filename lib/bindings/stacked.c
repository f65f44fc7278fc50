#include "bindings/stacked.h"

#include <perigee.h>

#include "bindings/look_up.h"
#include "measure/quick.h"
#include "measure/tree.h"

void stacked_begin(uint32_t region)
{
    if (LIKELY(enter_quickly(perigee_core_thread, region)))
        return;
    perigee_enter(region);
    struct thread_state *thread = thread_if_attached();
    const struct region *named = thread ? region_numbered(region) : NULL;
    if (named && named->is_excluded)
        tree_hold_place(thread, region);
}

bool stacked_end(void)
{
    struct thread_state *thread = thread_attach();
    uint32_t region = thread ? tree_innermost(thread) : REGION_NONE;
    if (region >= REGION_FIRST_USER || region == REGION_OTHER)
        perigee_leave(region);
    else if (thread)
        warn_of_misuse(thread, "an end came when no region was open");
    return thread != NULL;
}
