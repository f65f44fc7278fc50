/* The sampled call stacks of a profile. docs/sampling.md describes each column. */
#pragma once

#include "support/memory.h"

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

/* Members of struct profile */
#define SAMPLE_TABLES                                     \
    ARRAY(struct profile_sampled_thread) sampled_threads; \
    ARRAY(struct profile_frame) frames;
