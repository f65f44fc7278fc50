/* The process's regions, found by name without a lock. */
#pragma once

#include "measure/core.h"

#include <string.h>

/* A longer name is stored cut, with a hash of the whole that keeps it distinct. */
#define REGION_NAME_LIMIT ((size_t)64 << 10)

struct region {
    struct region *twin; /* another with the same length and hash */
    struct region *next; /* of all, from the newest */
    uint32_t number;
    enum region_kind kind;
    enum omission omission;    /* once a call has been left out */
    const char *label, *group; /* as the profile has them; the group is empty if it has none */
    bool is_excluded;          /* by the filter, for good */
    uint8_t off_reasons;       /* see selection.h */
    bool was_warned_of, is_throttled, has_origin;
    int64_t origin;        /* the first iteration that it was given */
    uint64_t calls, ticks; /* that throttling has seen, over all threads */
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

/* NULL if no user's region has this number. They are numbered in turn from REGION_FIRST_USER. */
struct region *region_numbered(uint32_t number);
/* NULL if this MPI function has not been called. */
struct region *region_of_mpi(uint32_t number);
/* The newest of all regions, those of MPI too. */
struct region *region_newest(void);

/* The rest is set-up work. */

/* Puts the recorder's own regions into the image. */
bool regions_start(void);
/* These find or add, and return NULL past the memory limit. The first group that a region is given
 * stays. */
struct region *region_add(const char *name, const char *group);
struct region *region_add_mpi(uint32_t number, const char *name);
/* For what is at `address` now, which is as for perigee_core_code_region(). */
struct region *region_add_code(enum region_kind kind, const char *group, uintptr_t address);

/* Gives a region another name in the profile, or another group; NULL keeps what it has. It is still
 * found by its first name. */
void region_restate(struct region *region, const char *label, const char *group);
void region_set_kind(struct region *region, enum region_kind kind);
void region_note_omission(struct region *region, enum omission omission);

/* Held while regions are added or changed. */
void regions_lock(void);
void regions_unlock(void);
