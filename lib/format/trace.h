/* The bytes of a trace: one file for each process, which is only ever appended to.
 *
 * A header, then blocks. The blocks of one thread, joined, are a stream of records, and so are
 * those of the definitions. A record is some numbers, each in 7-bit groups from the lowest. It
 * names a region by its node in the thread's call tree, so the profile has all the text. */
#pragma once

#include "format/image.h"
#include "format/trace_collectives.h"

#define TRACE_MAGIC "PERIGEE TRACE\n"
#define TRACE_VERSION 1
#define TRACE_BLOCK_LIMIT (1 << 20) /* what a reader accepts, unpacked */

struct trace_header {
    char magic[16];
    uint32_t version, header_size;
    uint64_t id; /* as in the profile */
    struct image_stamp start;
};

enum trace_block_kind {
    BLOCK_EVENTS = 1,
    BLOCK_DEFINITIONS,
    BLOCK_MARK,
};

struct trace_block {
    uint32_t checksum; /* CRC-32 of the rest of this header, and of the stored bytes */
    uint16_t kind;
    uint16_t is_deflated;
    uint32_t thread;
    uint32_t stored_size, size;
};

enum trace_ending {
    TRACE_UNENDED, /* the process runs, or was killed */
    TRACE_WHOLE,
    TRACE_OVER_BUDGET,
};

/* All that happened before `tick`, which counts from the start, is in the blocks before this one.
 */
struct trace_mark {
    uint64_t tick, ending;
};

/* ---- A thread's records ---- */

/* The low bits of a record's first number. In the first three, the rest of it is a step: the ticks
 * since the last time in the stream. */
enum trace_tag {
    TAG_LEAVE,
    TAG_ENTER, /* node */
    TAG_CALL,  /* node. An MPI call has nothing inside it, and its operations follow its leave. */
    TAG_OTHER, /* the rest of the number is an enum trace_record */
};

#define TAG_BITS 2

enum trace_record {
    RECORD_ON,       /* step */
    RECORD_OPEN,     /* node. These follow an ON, from the innermost region outwards. */
    RECORD_OFF,      /* step */
    RECORD_AGAIN,    /* the next enter goes on with an earlier call */
    RECORD_FLUSH,    /* step, ticks */
    RECORD_POLLS,    /* step, ticks, count; and for each: node, calls, ticks */
    RECORD_COUNTERS, /* count; and what each has gained, by the time of the next record */
    /* Plus an enum operation_kind: a bit for each field that is not 0, and those fields. */
    RECORD_FIRST_OPERATION = 16,
};

#define TRACE_MOST_POLLS 8

/* The calls from one site, in a run of polls that found nothing. */
struct trace_poll {
    uint64_t node, calls, ticks;
};

/* What an MPI call did. A request that the trace has begun is ended by exactly one later operation,
 * on any thread, unless the trace ends first. */
enum operation_kind {
    OPERATION_SEND,       /* may begin a request */
    OPERATION_POST,       /* begins that of a receive, whose peer and tag may be PEER_ANY */
    OPERATION_RECEIVE,    /* ends it, if it has one */
    OPERATION_PROBE,      /* found a message, and left it */
    OPERATION_COLLECTIVE, /* may begin a request; the peer is the root, or PEER_NONE */
    OPERATION_TRANSFER,   /* bytes to or from a window or a file */
    OPERATION_COMPLETE,   /* ends the request of a send or a collective */
    OPERATION_CANCEL,     /* ends that of a receive, which took no message */
    OPERATION_FORGET,     /* ends one whose real end is not in the trace */
    OPERATION_EPOCH,      /* on a window, for one peer; the tag is an enum epoch_step */
    OPERATION_KIND_COUNT,
};

enum epoch_step {
    /* One for each member of the epoch's group. Their peer is a rank in the world. */
    EPOCH_POST,
    EPOCH_START,
    EPOCH_COMPLETE,
    EPOCH_WAIT,
    /* The peer is the target, or PEER_ANY for all. */
    EPOCH_LOCK_SHARED,
    EPOCH_LOCK_EXCLUSIVE,
    EPOCH_UNLOCK,
    EPOCH_ACCESS, /* a flush; or a put, a get or their like that is not between fences */
    EPOCH_STEP_COUNT,
};

static inline bool has_communicator(enum operation_kind kind)
{
    return kind <= OPERATION_COLLECTIVE || kind == OPERATION_EPOCH;
}

struct trace_operation {
    enum operation_kind kind;
    uint32_t communicator; /* its number among the process's definitions */
    int32_t peer;          /* a rank in that; in its remote group, if it has one */
    int32_t tag;
    uint64_t request; /* from 1, and never reused in a process; or 0 */
    uint64_t sent, received;
    /* The operations of its kind with this communicator, peer and tag, or the collectives on this
     * communicator, that were left out since the last one in the trace. Matching counts on it.
     * A probe tells of receives. */
    uint64_t omitted;
};

/* The order of the bits, and of the fields. A request is the signed step from the thread's last. */
enum operation_field {
    FIELD_COMMUNICATOR,
    FIELD_PEER,
    FIELD_TAG,
    FIELD_REQUEST,
    FIELD_SENT,
    FIELD_RECEIVED,
    FIELD_OMITTED,
    FIELD_COUNT,
};

/* ---- Definitions ---- */

/* Each is its kind and three signed numbers. Groups and communicators are numbered in turn. */
enum trace_definition {
    DEFINE_GROUP,        /* whose members follow */
    DEFINE_MEMBERS,      /* first world rank, stride, count; PEER_OUTSIDE for those of other jobs */
    DEFINE_COMMUNICATOR, /* an identity that all its members agree on, group, remote group or -1 */
    DEFINE_CLOCK_OFFSET, /* what makes this node's monotonic clock rank 0's; its error; both ns */
    DEFINE_PURPOSE,      /* a communicator, the one that it was made from, an enum purpose */
    DEFINE_NEIGHBOR,     /* a communicator, a rank in it, 1 for a source or 0 for a destination */
};

/* Windows, files and persistent collectives each have an order of calls of their own. So a trace
 * gives each a communicator, with the members of the one that it was made from. */
enum purpose {
    PURPOSE_COMMUNICATOR,
    PURPOSE_WINDOW,
    PURPOSE_FILE,
    PURPOSE_PERSISTENT, /* plus an enum collective */
};

/* ---- Numbers ---- */

#define LONGEST_NUMBER 10

ALWAYS_INLINE uint8_t *put_number(uint8_t *at, uint64_t number)
{
    for (; number > 0x7f; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    return at;
}

/* For a number that comes from the clock. It takes two bytes even if one would do: whether it does
 * is a toss-up, and neither a branch nor the next record's place should have to wait for that. */
ALWAYS_INLINE uint8_t *put_timed_number(uint8_t *at, uint64_t number)
{
    if (UNLIKELY(number >= 1 << 14))
        return put_number(at, number);
    at[0] = (uint8_t)(number | 0x80);
    at[1] = (uint8_t)(number >> 7);
    return at + 2;
}

/* Signed numbers are stored as 0, -1, 1, -2, ... so that small ones are short. */
static inline uint64_t fold_sign(int64_t number)
{
    return (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0);
}

static inline int64_t unfold_sign(uint64_t number)
{
    return (int64_t)(number >> 1 ^ (0 - (number & 1)));
}

uint8_t *put_operation(uint8_t *at, const struct trace_operation *operation,
                       uint64_t *last_request);
struct trace_operation operation_from(enum operation_kind kind, const uint64_t fields[FIELD_COUNT],
                                      uint64_t *last_request);
/* `stored` has the block's stored_size bytes. */
uint32_t block_checksum(const struct trace_block *block, const void *stored);
