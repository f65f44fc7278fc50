/* Two sets of runs, side by side. Times are seconds, and what is unknown is NAN. */
#pragma once

#include "audit/digest.h"
#include "compare/significance.h"

/* The chance that any time of an unchanged program is called slower or faster is at most this. */
#define SIGNIFICANCE 0.05

enum side {
    BASE,
    NEXT,
    SIDES
};

struct comparison_request {
    ARRAY(struct digest) runs; /* the base's come first */
    size_t base_count;
    const char *focus;
    double limit;      /* of the gate, as a share; NAN for no gate */
    double negligible; /* a region with less than this share of the run is not judged */
};

static inline enum side side_of(const struct comparison_request *request, size_t run)
{
    return run < request->base_count ? BASE : NEXT;
}

static inline size_t runs_on(const struct comparison_request *request, enum side side)
{
    return side == BASE ? request->base_count : request->runs.count - request->base_count;
}

enum part {
    PART_WHOLE,
    PART_WORK,
    PART_WAIT,      /* an MPI call, or a wait of OpenMP */
    PART_ALL_WAITS, /* their sum */
    PART_START_UP,  /* starting and ending MPI */
};

enum verdict {
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_UNCLEAR, /* a large change, which noise could still explain */
    VERDICT_SAME,
    VERDICT_ADDED,
    VERDICT_REMOVED,
    VERDICT_NOT_JUDGED,
};

extern const char *const part_names[], *const verdict_names[];

struct change {
    const char *name;
    enum part part;
    double *times; /* of each run: exclusive, on the mean rank */
    double mean[SIDES], calls[SIDES];
    bool is_on[SIDES];
    strings_t callers[SIDES]; /* sorted; "" is the top level */
    bool has_moved;           /* it lost a caller and gained another */
    strings_t absorbed;       /* added and removed regions below it, whose time counts as its own */
    struct trial trial;
    enum verdict verdict;
    bool fails; /* the gate */
};

struct difference {
    char *term;
    size_t order;
    strings_t values[SIDES]; /* of a list, only the items that the other side lacks */
};

/* Something about a run that makes the comparison less than it seems. */
struct caveat {
    const char *run; /* the subject of the text */
    char *text;
    bool bars_gate;
};

struct comparison {
    const struct comparison_request *request;
    bool knows_noise, has_regions;
    size_t tested; /* regions */
    struct change whole;
    ARRAY(struct change) regions; /* those that fail the gate first, then by seconds changed */
    ARRAY(struct difference) differences;
    ARRAY(struct caveat) caveats;
    bool fails;
};

/* Each side has a run. The result points into the request. */
struct comparison comparison_of(const struct comparison_request *request);
void comparison_free(struct comparison *comparison);

/* 0.1 for a tenth slower; NAN if the base has no time. */
double relative_change(const struct change *change);

/* The steps of comparison_of() that have files of their own. */
void match_regions(struct comparison *comparison);
void find_differences(struct comparison *comparison);
