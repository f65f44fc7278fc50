/* What image_decode() shares with the parts' decoders: an image's records, sorted by what they
 * belong to.
 *
 * An image may have been read while it grew, so a record can refer to one that the reading missed.
 * Such a record is newer than the reading, and is left out. */
#pragma once

#include "format/image.h"
#include "support/index.h"

typedef ARRAY(const struct image_record *) records_t;

/* Goes through the records of one type that are long enough to be a `struct name`. */
#define FOR_EACH_RECORD(item, records, wanted, name)                                     \
    FOR_EACH (item##_slot, records)                                                      \
        for (const struct name *item = (const void *)*item##_slot;                       \
             item && item->record.type == (wanted) && item->record.size >= sizeof *item; \
             item = NULL)

struct thread_records {
    uint32_t number;
    const struct image_thread *record;
    ARRAY(const struct image_node *) nodes; /* by number */
    records_t others;
    /* Set by decode_threads(), for a thread that has nodes */
    uint64_t row;
    int64_t *node_rows; /* by number; -1 for a node that was never entered */
};

struct threads_records {
    ARRAY(struct thread_records) list;
    struct index index;
};

struct text_state {
    const struct image_text *record;
    int64_t row; /* in the profile, plus one; 0 until something uses it */
};

struct decoder {
    const struct image_header *header;
    struct profile *profile;
    uint64_t last_tick;
    ARRAY(struct text_state) texts;
    records_t shared; /* those that are not texts */
    struct threads_records threads;
    struct index text_index, event_index;
};

static inline uint64_t since(uint64_t earlier, uint64_t later)
{
    return EXCESS(later, earlier);
}

uint64_t scale(uint64_t value, uint64_t numerator, uint64_t denominator);

bool decoder_sort_records(struct decoder *decoder, struct error *error);
void decoder_free(struct decoder *decoder);
/* Sorts the blocks of a snapshot. False if they are damaged. */
bool decoder_sort_copies(struct decoder *decoder, const char *blocks, uint64_t size,
                         struct threads_records *threads);
void threads_records_free(struct threads_records *threads);

/* Steps through the strings at the end of a record. Past the last, all are empty. */
const char *next_string(const struct image_record *record, const char **cursor);
/* The first string of a text, or NULL if the image lacks it. */
const char *decoder_text(const struct decoder *decoder, uint32_t type, uint64_t number);
/* The row of a region or module, which is added on its first use; -1 if the image lacks it. */
int64_t decoder_row(struct decoder *decoder, uint32_t type, uint64_t number);
/* The same, but -1 if nothing has used it. */
int64_t decoder_known_row(const struct decoder *decoder, uint32_t type, uint64_t number);
/* The row of a thread's node, or -1. */
int64_t node_row(const struct thread_records *thread, uint64_t number);

/* Each adds its tables to the profile. The call trees come first. */
void decode_threads(struct decoder *decoder);
void decode_traffic(struct decoder *decoder);
void decode_snapshots(struct decoder *decoder);
