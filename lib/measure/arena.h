/* The live image as its writer sees it: chunks of memory that never move, handed out in blocks.
 * The chunks map the image's file, or are private and copied to it. */
#pragma once

#include "format/image.h"

/* Valid once arena_open() has succeeded. */
extern struct image_header *image_header;

/* `path` is NULL if there is nowhere to write. A file that cannot be mapped is copied to instead.
 * False only if there is no memory at all. */
bool arena_open(const char *path, bool wants_mapping, uint64_t size_limit);
/* Makes the file visible, once the image holds a call tree. */
void arena_publish(void);
/* Removes the file; later changes stay in memory. */
void arena_remove(void);
/* Whether the file is kept up by copies: it never was mapped, or the mapping could not go on. */
bool arena_is_copied(void);
/* Whether the file has gone from its path. */
bool arena_is_unlinked(void);
/* Gives the file a new path. If the mapped file is not there, copies take over. */
void arena_move(const char *path);
/* The room that the file takes; and its removal in a way that frees that room at once, which
 * arena_remove() does not while the file is mapped. */
uint64_t arena_file_size(void);
void arena_give_up_file(void);
/* Whether the end of the process would lose something: no mapping has it, and no profile yet. */
bool arena_is_unsaved(void);

/* Where one thread, or whoever holds the lock on the shared records, appends. */
struct cursor {
    struct image_block *block;
    uint32_t thread;
};

enum urgency {
    WITHIN_LIMIT,
    FROM_RESERVE, /* for the records that say that the limit was reached */
};

/* A zeroed record, which readers see after record_publish(). NULL past the limit. */
void *record_create(struct cursor *cursor, enum image_record_type type, size_t size,
                    enum urgency urgency);
void record_publish(struct cursor *cursor, const void *record);

/* Creates and publishes a shared struct image_text, from strings that each end with NUL. */
bool arena_add_text(enum image_record_type type, uint32_t number, uint32_t detail,
                    const char *first, size_t first_length, const char *second);
/* For other shared records: lock, create, publish, unlock. */
struct cursor *arena_lock_shared(void);
void arena_unlock_shared(void);

/* The cause, once, if the file could not grow or be replaced; else NULL. */
const char *arena_take_trouble(void);

/* Visits the records of all threads, those that have ended too, while they may be changing. */
typedef void record_visitor(uint32_t thread, const struct image_record *record, void *context);
void arena_visit(record_visitor *visit, void *context);
/* Copies the start of such a record, so that no word of it is torn. */
void record_copy(void *copy, const void *record, size_t size);

/* The image as it is now, in heap memory. */
struct buffer arena_snapshot(void);
/* Replaces the file with such a snapshot, if the image is a copied one. False if the file is left
 * behind the image. Safe in a signal handler. */
bool arena_copy(void);
