/* The calls of <perigee.h> that turn measurement off and on. */
#include <perigee.h>

#include "bindings/forward.h"
#include "bindings/look_up.h"
#include "measure/selection.h"

void perigee_pause(void)
{
    if (thread_attach())
        perigee_core_pause(true);
    else
        FORWARD(perigee_pause, (void)0);
}

void perigee_resume(void)
{
    if (thread_attach())
        perigee_core_pause(false);
    else
        FORWARD(perigee_resume, (void)0);
}

/* False if this thread is not recorded. */
static bool switch_group(const char *group, bool is_on)
{
    struct thread_state *thread = thread_attach();
    if (thread && group && *group) {
        struct setup setup;
        setup_begin(&setup, thread);
        selection_switch_group(group, is_on);
        setup_end(&setup);
    } else if (thread) {
        warn_of_misuse(thread, "a group has no name");
    }
    return thread != NULL;
}

void perigee_group_disable(const char *group)
{
    if (!switch_group(group, false))
        FORWARD(perigee_group_disable, (void)0, group);
}

void perigee_group_enable(const char *group)
{
    if (!switch_group(group, true))
        FORWARD(perigee_group_enable, (void)0, group);
}
