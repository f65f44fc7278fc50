#include "measure/events.h"

#include "measure/regions.h"
#include "measure/warn.h"

static struct image_event *create_event(struct thread_state *thread, uint32_t name, uint32_t node)
{
    struct setup setup;
    setup_begin(&setup, thread);
    struct image_event *event =
        record_create(&thread->cursor, IMAGE_EVENT, sizeof *event, WITHIN_LIMIT);
    if (event && perigee_core_map_add(&thread->events, name, node, event)) {
        event->name = name;
        event->node = node;
        record_publish(&thread->cursor, event);
    } else {
        warn("new events past PERIGEE_MAX_MEMORY are ignored");
        event = NULL;
    }
    setup_end(&setup);
    return event;
}

/* By its bits, since comparing a NaN may trap. */
static bool is_finite(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits >> 52 & 0x7ff) != 0x7ff;
}

static void warn_of_value(struct thread_state *thread, struct region *region)
{
    if (LOAD(region->was_warned_of))
        return;
    STORE(region->was_warned_of, true);
    struct setup setup;
    setup_begin(&setup, thread);
    warn("event \"%.200s\" was given a value that is not finite; such values are ignored",
         region->name);
    setup_end(&setup);
}

/* Not inline, so that no arithmetic moves out from between the two changes of state. */
static NEVER_INLINE void add_value(struct image_event *event, double value)
{
    moments_add(&event->values, value);
}

/* The program may trap on overflow, test the flags, or round another way. */
static void add_without_traps(struct image_event *event, double value)
{
#ifdef __x86_64__
    enum {
        DEFAULT_STATE = 0x1f80
    };
    unsigned state = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(DEFAULT_STATE | (state & 0x3f));
    add_value(event, value);
    __builtin_ia32_ldmxcsr(state);
#else
    fenv_t state;
    fegetenv(&state);
    fesetenv(FE_DFL_ENV);
    add_value(event, value);
    fesetenv(&state);
#endif
}

void event_add(struct thread_state *thread, uint32_t name, enum event_kind kind, double value)
{
    if (UNLIKELY(!is_finite(value))) {
        warn_of_value(thread, region_numbered(name));
        return;
    }
    uint32_t node = kind == CONTEXT_EVENT ? thread->core.current->stored.number : 0;
    struct image_event *event = map_find(&thread->events, name, node);
    if (event || (event = create_event(thread, name, node)))
        add_without_traps(event, value);
}

struct moments event_values(const struct thread_state *thread, uint32_t name)
{
    struct moments sum = {0};
    const struct map_table *table = thread->events.table;
    for (size_t i = 0; table && i <= table->mask; i++) {
        const struct image_event *event = table->slots[i].value;
        if (event && event->name == name)
            moments_merge(&sum, &event->values);
    }
    return sum;
}
