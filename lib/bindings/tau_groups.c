/* TAU's groups. A timer runs while its mask shares a bit with those that are enabled. A group's
 * name stands for bits too, so that switching by name and by mask agree. */
#include "bindings/tau_registry.h"
#include "measure/selection.h"
#include "measure/warn.h"

#include <stdio.h>

#define ALL_BITS (~(TauGroup_t)0)
#define SPELT(mask) \
    {               \
#mask, mask \
    }

static const struct {
    const char *name;
    TauGroup_t mask;
} constants[] = {
    SPELT(TAU_USER),      SPELT(TAU_USER1),         SPELT(TAU_USER2),
    SPELT(TAU_USER3),     SPELT(TAU_USER4),         SPELT(TAU_MESSAGE),
    SPELT(TAU_PETE),      SPELT(TAU_VIZ),           SPELT(TAU_ASSIGN),
    SPELT(TAU_IO),        SPELT(TAU_FIELD),         SPELT(TAU_LAYOUT),
    SPELT(TAU_SPARSE),    SPELT(TAU_DOMAINMAP),     SPELT(TAU_UTILITY),
    SPELT(TAU_REGION),    SPELT(TAU_PARTICLE),      SPELT(TAU_MESHES),
    SPELT(TAU_SUBFIELD),  SPELT(TAU_COMMUNICATION), SPELT(TAU_DESCRIPTOR_OVERHEAD),
    SPELT(TAU_BLITZ),     SPELT(TAU_KOKKOS),        SPELT(TAU_FFT),
    {"MPI", TAU_MESSAGE},
};

/* A name that is no constant's. It has one of the upper 32 bits, which no constant uses. */
struct named_group {
    struct named_group *next;
    TauGroup_t bit;
    char name[];
};

/* All within a change. */
static TauGroup_t enabled = ALL_BITS;
static struct named_group *named_groups;

/* TAU_DEFAULT is in every group, also in those that have upper bits. */
static TauGroup_t widened(TauGroup_t mask)
{
    return mask == TAU_DEFAULT ? ALL_BITS : mask;
}

void tau_apply_mask(struct tau_entry *timer)
{
    selection_switch_region(timer->region, OFF_BY_MASK, widened(timer->mask) & enabled);
}

/* 0 if there is none. */
static TauGroup_t constant_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        if (text_equal(constants[i].name, name))
            return constants[i].mask;
    uint64_t number;
    bool is_numbered = text_starts_with(name, "TAU_GROUP_") &&
                       parse_unsigned(name + strlen("TAU_GROUP_"), &number) && number < 32;
    return is_numbered ? TAU_GROUP_0 >> number : 0;
}

static TauGroup_t bit_allotted_to(const char *name)
{
    struct named_group *group = named_groups;
    while (group && !text_equal(group->name, name))
        group = group->next;
    if (group)
        return group->bit;
    if (!(group = perigee_core_allocate(sizeof *group + strlen(name) + 1)))
        return TAU_USER;
    TauGroup_t latest = named_groups ? named_groups->bit : TAU_GROUP_0;
    if (!(latest << 1))
        warn("TAU groups past the 32nd that has a name share one bit, and are switched together");
    *group = (struct named_group){named_groups, latest << 1 ? latest << 1 : latest};
    memcpy(group->name, name, strlen(name) + 1);
    named_groups = group;
    return group->bit;
}

TauGroup_t perigee_tau_group(const char *name)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_tau_group, TAU_USER, name);
    if (!name || !*name) {
        warn_of_misuse(thread, "a group has no name");
        return TAU_USER;
    }
    struct setup setup;
    tau_change_begin(&setup, thread);
    TauGroup_t mask = constant_named(name);
    mask = mask ? mask : bit_allotted_to(name);
    tau_change_end(&setup);
    return mask;
}

void perigee_tau_switch_mask(TauGroup_t mask, int is_on)
{
    struct thread_state *thread = thread_attach();
    if (!thread)
        return FORWARD(perigee_tau_switch_mask, (void)0, mask, is_on);
    struct setup setup;
    tau_change_begin(&setup, thread);
    mask = widened(mask);
    TauGroup_t changed = mask & (is_on ? ~enabled : enabled);
    enabled ^= changed;
    if (changed & TAU_MESSAGE)
        selection_switch_group("MPI", is_on);
    for (const struct named_group *group = named_groups; is_on && group; group = group->next)
        if (group->bit & changed)
            selection_switch_group(group->name, true);
    for (const struct region *region = region_newest(); changed && region; region = region->next) {
        struct tau_entry *entry = tau_entry_numbered(region->number);
        if (entry && entry->is_timer)
            tau_apply_mask(entry);
    }
    tau_change_end(&setup);
}

void perigee_tau_switch_group(const char *name, int is_on)
{
    if (!name || !*name)
        return perigee_group_disable(name); /* which warns */
    TauGroup_t mask = perigee_tau_group(name);
    perigee_tau_switch_mask(mask, is_on);
    /* Timers may be in a group of this name without having its bit. */
    if (mask > TAU_DEFAULT)
        (is_on ? perigee_group_enable : perigee_group_disable)(name);
}

/* ---- The command line ---- */

int perigee_tau_init(int argc, const char *const *argv)
{
    perigee_tau_place(PERIGEE_TAU_THREAD);
    int at = 1;
    while (argv && at + 1 < argc && !text_equal(argv[at], "--profile"))
        at++;
    if (!argv || at + 1 >= argc)
        return 0;
    perigee_tau_switch_mask(TAU_DEFAULT, false);
    for (const char *list = argv[at + 1]; list && *(list += strspn(list, "+"));) {
        char name[256];
        size_t length = strcspn(list, "+");
        snprintf(name, sizeof name, "%.*s", (int)LESSER(length, sizeof name - 1), list);
        perigee_tau_switch_group(name, true);
        list += length;
    }
    return at;
}

void perigee_tau_init_and_remove(int *argc, char ***argv)
{
    char **words = argc && argv ? *argv : NULL;
    int at = perigee_tau_init(words ? *argc : 0, (const char *const *)words);
    if (!words || !at)
        return;
    *argc -= 2;
    memmove(words + at, words + at + 2, (size_t)(*argc - at) * sizeof *words);
    words[*argc] = NULL;
}
