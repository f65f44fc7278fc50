#include "measure/wrapping.h"

#include "measure/quick.h"
#include "measure/sites.h"
#include "measure/tree.h"
#include "support/modules.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

static struct map regions_by_code; /* added to under the lock of the regions */
static bool has_begun;

bool wrapping_has_begun(void)
{
    return LOAD(has_begun);
}

void perigee_core_unobserved(void (*work)(void))
{
    struct setup setup;
    setup_begin(&setup, thread_if_attached());
    work();
    setup_end(&setup);
}

static struct region *add_of_kind(enum region_kind kind, const char *name, const char *group)
{
    struct region *region = region_add(name, group);
    if (region)
        region_set_kind(region, kind);
    return region;
}

uint32_t perigee_core_region(struct thread *thread, enum region_kind kind, const char *name,
                             const char *group)
{
    const struct region *region = region_find(name);
    if (!region || LOAD(region->kind) != kind) {
        STORE(has_begun, true);
        struct setup setup;
        setup_begin(&setup, state_of(thread));
        region = add_of_kind(kind, name, group);
        setup_end(&setup);
    }
    return region ? region->number : REGION_OTHER;
}

static void store_code(const struct region *region, uint16_t module, uint64_t address)
{
    struct cursor *cursor = arena_lock_shared();
    struct image_code *code = record_create(cursor, IMAGE_CODE, sizeof *code, FROM_RESERVE);
    if (code) {
        code->region = region->number;
        code->module = module - 1U;
        code->address = address;
        record_publish(cursor, code);
    }
    arena_unlock_shared();
}

struct region *region_add_code(enum region_kind kind, const char *group, uintptr_t address)
{
    struct module module = {.path = "code"};
    uint64_t offset;
    uint16_t number = site_locate(address, &offset);
    module_at(address, &module);
    char name[256];
    snprintf(name, sizeof name, "%.200s+0x%" PRIx64 "%s",
             *module.path ? base_name(module.path) : program_invocation_short_name,
             number ? offset : address, kind == REGION_KIND_OPENMP ? " (parallel)" : "");
    struct region *region = add_of_kind(kind, name, group);
    if (region && number)
        store_code(region, number, offset);
    return region;
}

static struct region *remember_code(enum region_kind kind, const char *group, uintptr_t address)
{
    struct region *region = region_add_code(kind, group, address);
    regions_lock();
    if (region && !map_find(&regions_by_code, address, kind))
        perigee_core_map_add(&regions_by_code, address, kind, region);
    regions_unlock();
    return region;
}

uint32_t perigee_core_code_region(struct thread *thread, enum region_kind kind, const char *group,
                                  uintptr_t address)
{
    const struct region *region = map_find(&regions_by_code, address, kind);
    if (UNLIKELY(!region)) {
        STORE(has_begun, true);
        struct setup setup;
        setup_begin(&setup, state_of(thread));
        region = remember_code(kind, group, address);
        setup_end(&setup);
    }
    return region ? region->number : REGION_OTHER;
}

void perigee_core_begin(struct thread *thread, uint32_t region)
{
    if (UNLIKELY(!enter_quickly(thread, region)) && state_of(thread)->is_live)
        tree_enter(state_of(thread), region);
}

void perigee_core_end(struct thread *thread, uint32_t region)
{
    if (UNLIKELY(!leave_quickly(thread, region)) && state_of(thread)->is_live)
        tree_leave(state_of(thread), region);
}
