/* The process's regions, found by name without a lock. */
#pragma once

#include "measure/core.h"

#include <string.h>

/* A longer name is stored cut, with a hash of the whole that keeps it distinct. */
#define REGION_NAME_LIMIT ((size_t)64 << 10)

struct region {
    struct region *twin; /* another with the same length and hash */
    uint32_t number;
    bool has_group, was_warned_of;
    char name[];
};

extern struct map regions_by_name;

ALWAYS_INLINE uint64_t word_at(const char *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

/* Eight bytes at a time, and never past the end. */
ALWAYS_INLINE uint64_t name_hash(const char *name, size_t length)
{
    if (length < 4)
        return word_at(name, 1) | word_at(name + length / 2, 1) << 8 |
               word_at(name + length - 1, 1) << 16;
    if (length <= 8)
        return word_at(name, 4) | word_at(name + length - 4, 4) << 32;
    uint64_t hash = 0;
    for (size_t at = 0; at + 8 < length; at += 8) {
        hash = (hash ^ word_at(name + at, 8)) * 0xff51afd7ed558ccd;
        hash ^= hash >> 32;
    }
    return hash ^ __builtin_bswap64(word_at(name + length - 8, 8));
}

/* `name` is not empty. NULL if it is new. */
ALWAYS_INLINE struct region *region_find(const char *name)
{
    size_t length = strlen(name);
    struct region *region = map_find(&regions_by_name, name_hash(name, length), length);
    /* Up to eight bytes, the hash is the name. */
    while (length > 8 && region && UNLIKELY(memcmp(region->name, name, length) != 0))
        region = LOAD_ACQUIRE(region->twin);
    return region;
}

/* The rest is set-up work. */

/* Puts the regions that are not the user's into the image. */
bool regions_start(void);
bool region_add_mpi(uint32_t number, const char *name);
/* Finds or adds. The first group that a region is given stays. NULL past the memory limit. */
struct region *region_add(const char *name, const char *group);
/* NULL if no user's region has this number. */
struct region *region_numbered(uint32_t number);

/* The number of the module that holds a call site, plus one, and the site's address within it. */
uint16_t site_locate(uintptr_t site, uint64_t *address);
