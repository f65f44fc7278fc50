/* A trace's file, opened for reading: its definitions, and where each thread's blocks are.
 * It holds no descriptor, so any number can be open. */
#pragma once

#include "format/trace.h"

/* No reader's tick is later: over a year at 3 GHz. */
#define LATEST_TICK (UINT64_C(1) << 57)

struct trace_members {
    int64_t first, stride;
    int64_t before, count; /* members of the group in earlier runs, and in this one */
};

struct trace_group {
    ARRAY(struct trace_members) runs;
    int64_t size;
};

struct trace_neighbor {
    int32_t rank;
    bool is_source; /* else it is only a destination */
};

struct trace_communicator {
    uint64_t identity;
    uint32_t group;
    int32_t remote_group; /* -1 unless it is an intercommunicator */
    enum purpose purpose;
    uint32_t parent; /* unless that is PURPOSE_COMMUNICATOR, which the parent's always is */
    ARRAY(struct trace_neighbor) neighbors; /* each once */
};

struct trace_thread {
    uint32_t number;
    ARRAY(uint64_t) blocks; /* their offsets */
};

struct trace_file {
    char *path;
    uint64_t id, size;
    struct image_stamp start;
    struct trace_mark mark; /* the last */
    char *damage;           /* why the rest of the file is not read; or NULL */
    bool has_offset;
    int64_t offset_ns, offset_error_ns;
    ARRAY(struct trace_group) groups;
    ARRAY(struct trace_communicator) communicators;
    ARRAY(struct trace_thread) threads;
};

/* A file that ends inside a block, as a killed job's may, reads up to that block. The caller closes
 * it even after a failure. Errors name the file. */
bool trace_file_open(const char *path, struct trace_file *file, struct error *error);
void trace_file_close(struct trace_file *file);

/* Replaces `contents` with those of a block. False, with `damage` set, if it is not whole. */
bool trace_file_read(struct trace_file *file, uint64_t offset, struct buffer *contents);
/* Sets `damage`, unless it is set already. */
void trace_file_note_damage(struct trace_file *file, uint64_t offset, const char *cause);

/* The world rank of a group's member; PEER_OUTSIDE if it has none. */
int64_t member_of_group(const struct trace_group *group, int64_t rank);
/* The reverse; -1 if that is no member. */
int64_t rank_in_group(const struct trace_group *group, int64_t world_rank);

/* Reads a number at `*at`, and moves on. False if it does not end before `end`. */
ALWAYS_INLINE bool get_number(const uint8_t **at, const uint8_t *end, uint64_t *number)
{
    *number = 0;
    for (unsigned shift = 0; *at < end && shift < 64; shift += 7) {
        uint8_t byte = *(*at)++;
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}
