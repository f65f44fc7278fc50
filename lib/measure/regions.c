#include "measure/regions.h"

#include "measure/arena.h"
#include "support/modules.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>

struct map regions_by_name;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map regions_by_number, modules;
static bool is_mpi_region_stored[REGION_FIRST_USER];

static bool store(uint32_t number, enum region_kind kind, const char *name, const char *group)
{
    size_t length = strlen(name);
    if (length <= REGION_NAME_LIMIT)
        return arena_add_text(IMAGE_REGION, number, kind, name, length, group);
    static char cut[REGION_NAME_LIMIT];
    snprintf(cut, sizeof cut, "%.*s [cut %016" PRIx64 "]", (int)sizeof cut - 32, name,
             hash_text(name));
    return arena_add_text(IMAGE_REGION, number, kind, cut, strlen(cut), group);
}

bool regions_start(void)
{
    return store(REGION_THREAD, REGION_KIND_THREAD, "", "") &&
           store(REGION_OTHER, REGION_KIND_USER, "(other)", "") &&
           store(REGION_OTHER_MPI, REGION_KIND_MPI, "(other MPI)", "MPI");
}

bool region_add_mpi(uint32_t number, const char *name)
{
    if (LOAD_ACQUIRE(is_mpi_region_stored[number]))
        return true;
    bool is_stored = store(number, REGION_KIND_MPI, name, "MPI");
    STORE_RELEASE(is_mpi_region_stored[number], is_stored);
    return is_stored;
}

static struct region *create(const char *name, const char *group)
{
    size_t length = strlen(name);
    uint32_t number = REGION_FIRST_USER + (uint32_t)regions_by_number.count;
    if (!store(number, REGION_KIND_USER, name, group))
        return NULL;
    struct region *region = perigee_core_allocate(sizeof *region + length + 1);
    if (!region)
        return NULL;
    *region = (struct region){.number = number, .has_group = *group != '\0'};
    memcpy(region->name, name, length + 1);
    if (!perigee_core_map_add(&regions_by_number, number, 0, region))
        return NULL;

    uint64_t hash = name_hash(name, length);
    struct region *last = map_find(&regions_by_name, hash, length);
    if (!last)
        return perigee_core_map_add(&regions_by_name, hash, length, region) ? region : NULL;
    while (last->twin)
        last = last->twin;
    STORE_RELEASE(last->twin, region);
    return region;
}

struct region *region_add(const char *name, const char *group)
{
    group = group ? group : "";
    pthread_mutex_lock(&lock);
    struct region *region = region_find(name);
    if (!region)
        region = create(name, group);
    else if (*group && !region->has_group)
        STORE(region->has_group, store(region->number, REGION_KIND_USER, name, group));
    pthread_mutex_unlock(&lock);
    return region;
}

struct region *region_numbered(uint32_t number)
{
    return map_find(&regions_by_number, number, 0);
}

struct new_module {
    const struct module *module;
    uint32_t number;
    bool is_stored;
};

static void store_module(void *argument)
{
    struct new_module *new = argument;
    AUTO_FREE char *path = module_file(new->module);
    AUTO_FREE char *identity = module_build_id(new->module);
    struct stat status;
    if (!identity && path && stat(path, &status) == 0)
        identity = file_identity(&status);
    new->is_stored = path &&arena_add_text(IMAGE_MODULE, new->number, 0, path, strlen(path),
                                           identity ? identity : "");
}

uint16_t site_locate(uintptr_t site, uint64_t *address)
{
    struct module module;
    *address = 0;
    if (!module_at(site, &module))
        return 0;
    /* Another library may later be loaded at the same address. */
    uint64_t name = hash_text(module.path);
    pthread_mutex_lock(&lock);
    uintptr_t number = (uintptr_t)map_find(&modules, module.bias, name);
    if (!number && modules.count < UINT16_MAX) {
        struct new_module new = {.module = &module, .number = (uint32_t)modules.count};
        guard_memory(store_module, &new);
        if (new.is_stored &&
            perigee_core_map_add(&modules, module.bias, name, (void *)(modules.count + 1)))
            number = modules.count;
    }
    pthread_mutex_unlock(&lock);
    *address = number ? site - module.bias : 0;
    return (uint16_t)number;
}
