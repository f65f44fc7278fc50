#include "bindings/look_up.h"

#include "measure/warn.h"

void warn_of_misuse(struct thread_state *thread, const char *complaint)
{
    struct setup setup;
    setup_begin(&setup, thread);
    warn("%s, and is ignored", complaint);
    setup_end(&setup);
}

uint32_t look_up(struct thread_state *thread, const char *name, const char *group)
{
    if (!name || !*name) {
        warn_of_misuse(thread, "a region or event has no name");
        return REGION_NONE;
    }
    const struct region *region = region_find(name);
    if (region && (!group || !*group || *LOAD_ACQUIRE(region->group)))
        return region->number;

    struct setup setup;
    setup_begin(&setup, thread);
    region = region_add(name, group);
    if (!region)
        warn("new regions past PERIGEE_MAX_MEMORY are counted under \"(other)\", and new events "
             "are ignored");
    setup_end(&setup);
    return region ? region->number : REGION_OTHER;
}

uint32_t look_up_phase(struct thread_state *thread, const char *name, const char *group)
{
    uint32_t number = look_up(thread, name, group);
    struct region *region = region_numbered(number);
    if (region && LOAD(region->kind) != REGION_KIND_PHASE) {
        struct setup setup;
        setup_begin(&setup, thread);
        region_set_kind(region, REGION_KIND_PHASE);
        setup_end(&setup);
    }
    return number;
}
