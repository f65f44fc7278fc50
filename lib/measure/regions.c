#include "measure/regions.h"

#include "measure/arena.h"
#include "measure/selection.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

struct map regions_by_name;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map users_by_number, mpi_by_number;
static struct region *newest;

void regions_lock(void)
{
    pthread_mutex_lock(&lock);
}

void regions_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

struct region *region_numbered(uint32_t number)
{
    return map_find(&users_by_number, number, 0);
}

struct region *region_of_mpi(uint32_t number)
{
    return map_find(&mpi_by_number, number, 0);
}

struct region *region_newest(void)
{
    return LOAD_ACQUIRE(newest);
}

/* ---- New regions ---- */

static bool store(uint32_t number, uint32_t detail, const char *name, const char *group)
{
    size_t length = strlen(name);
    if (length <= REGION_NAME_LIMIT)
        return arena_add_text(IMAGE_REGION, number, detail, name, length, group);
    static char cut[REGION_NAME_LIMIT];
    snprintf(cut, sizeof cut, "%.*s [cut %016" PRIx64 "]", (int)sizeof cut - 32, name,
             hash_text(name));
    return arena_add_text(IMAGE_REGION, number, detail, cut, strlen(cut), group);
}

bool regions_start(void)
{
    return store(REGION_THREAD, REGION_KIND_THREAD, "", "") &&
           store(REGION_OTHER, REGION_KIND_USER, "(other)", "") &&
           store(REGION_OTHER_MPI, REGION_KIND_MPI, "(other MPI)", "MPI");
}

static struct region *create(struct map *by_number, uint32_t number, enum region_kind kind,
                             const char *name, const char *group)
{
    size_t name_size = strlen(name) + 1, group_size = strlen(group) + 1;
    if (!store(number, kind, name, group))
        return NULL;
    struct region *region = perigee_core_allocate(sizeof *region + name_size + group_size);
    if (!region)
        return NULL;
    *region = (struct region){.next = newest, .number = number, .kind = kind};
    region->label = memcpy(region->name, name, name_size);
    region->group = memcpy(region->name + name_size, group, group_size);
    selection_admit(region);
    if (!perigee_core_map_add(by_number, number, 0, region))
        return NULL;
    STORE_RELEASE(newest, region);
    return region;
}

struct region *region_add_mpi(uint32_t number, const char *name)
{
    regions_lock();
    struct region *region = region_of_mpi(number);
    if (!region)
        region = create(&mpi_by_number, number, REGION_KIND_MPI, name, "MPI");
    regions_unlock();
    return region;
}

static struct region *create_by_name(const char *name, const char *group)
{
    uint32_t number = REGION_FIRST_USER + (uint32_t)users_by_number.count;
    struct region *region = create(&users_by_number, number, REGION_KIND_USER, name, group);
    if (!region)
        return NULL;
    size_t length = strlen(name);
    uint64_t hash = name_hash(name, length);
    struct region *last = map_find(&regions_by_name, hash, length);
    if (!last)
        return perigee_core_map_add(&regions_by_name, hash, length, region) ? region : NULL;
    while (last->twin)
        last = last->twin;
    STORE_RELEASE(last->twin, region);
    return region;
}

/* ---- Changes, each of which stores the region anew ---- */

static bool store_again(const struct region *region, const char *label, const char *group)
{
    return store(region->number, region->kind | region->omission << 8, label, group);
}

static const char *kept_copy(const char *text, const char *old)
{
    if (text_equal(text, old))
        return old;
    char *copy = perigee_core_allocate(strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : old;
}

static void restate(struct region *region, const char *label, const char *group)
{
    label = label && *label ? label : region->label;
    group = group ? group : region->group;
    if ((text_equal(label, region->label) && text_equal(group, region->group)) ||
        !store_again(region, label, group))
        return;
    STORE_RELEASE(region->label, kept_copy(label, region->label));
    STORE_RELEASE(region->group, kept_copy(group, region->group));
    selection_regroup(region);
}

struct region *region_add(const char *name, const char *group)
{
    regions_lock();
    struct region *region = region_find(name);
    if (!region)
        region = create_by_name(name, group ? group : "");
    else if (!*region->group)
        restate(region, NULL, group);
    regions_unlock();
    return region;
}

void region_restate(struct region *region, const char *label, const char *group)
{
    regions_lock();
    restate(region, label, group);
    regions_unlock();
}

void region_set_kind(struct region *region, enum region_kind kind)
{
    regions_lock();
    if (region->kind != kind) {
        STORE(region->kind, kind);
        store_again(region, region->label, region->group);
    }
    regions_unlock();
}

void region_note_omission(struct region *region, enum omission omission)
{
    regions_lock();
    if (region->omission == OMISSION_NONE) {
        STORE(region->omission, omission);
        store_again(region, region->label, region->group);
    }
    regions_unlock();
}
