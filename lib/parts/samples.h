/* The sampled call stacks of a profile. docs/sampling.md describes each column. */
#pragma once

#include "format/image.h"

enum frame_kind {
    FRAME_CODE,
    FRAME_CUT,   /* stands for callers that are not known */
    FRAME_OTHER, /* samples that there was no room for */
    FRAME_SETUP, /* samples in Perigee's own set-up work */
};

struct profile_sampled_thread {
    uint64_t thread, rate;
};

/* The stacks under each node form a tree of frames, in which a caller comes before its callees. */
struct profile_frame {
    uint64_t node;
    int64_t parent; /* -1 for an outermost one */
    enum frame_kind kind;
    int64_t module;       /* or -1 */
    uint64_t address;     /* just past a byte of the instruction, as a return address is */
    uint64_t samples, us; /* that ended here, and the CPU time that they stand for */
};

/* No stack in a profile is deeper. */
#define MOST_FRAME_DEPTH 1024

/* ---- In a live image ---- */

/* Signal handlers cannot add records, so they fill in the slots of large ones. A slot counts once
 * its first byte says that it is whole. */

#define IMAGE_SAMPLED_THREAD \
    IMAGE_FIRST_OF_samples /* in a thread's blocks; the others are shared */
#define IMAGE_SAMPLED_MODULES (IMAGE_FIRST_OF_samples + 1)
#define IMAGE_FRAMES (IMAGE_FIRST_OF_samples + 2)

#define IMAGE_SLAB_FRAMES 4096
#define MOST_SAMPLED_MODULES 512

struct image_tally {
    uint64_t samples, ns;
};

static inline void image_tally_add(struct image_tally *tally, uint64_t ns)
{
    STORE(tally->ns, tally->ns + ns);
    STORE(tally->samples, tally->samples + 1);
}

struct image_sampled_thread {
    struct image_record record;
    uint64_t rate; /* 0 unless its timer has started */
    int64_t timer; /* the kernel's, while it runs; else -1 */
    struct image_tally in_setup, without_room;
};

struct image_sampled_modules {
    struct image_record record;
    struct image_sampled_module {
        uint32_t is_whole;
        uint32_t path; /* an offset in `text` */
        uint64_t build_id_size;
        uint8_t build_id[64];
        int64_t size, seconds, nanoseconds; /* of its file, if it has no build id */
    } modules[MOST_SAMPLED_MODULES];
    char text[64 << 10];
};

/* Frames are numbered from 1, through all of these records in order. */
struct image_frames {
    struct image_record record;
    struct image_frame {
        uint8_t is_whole, kind;
        uint16_t module; /* plus one; 0 if it has none */
        uint32_t parent; /* 0 if it has none */
        uint32_t thread, node;
        uint64_t address;
        struct image_tally tally;
        uint32_t next; /* the recorder's own */
    } frames[IMAGE_SLAB_FRAMES];
};
