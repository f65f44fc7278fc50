/* gprof's call graph, and the call tree that stands for it. */
#pragma once

#include "formats/builder.h"

struct gprof_arc {
    size_t callee;
    double calls;
};

struct gprof_function {
    char *name;
    double self_s;
    double calls; /* from anywhere, itself included; 0 if they were not counted */
    ARRAY(struct gprof_arc) arcs;
};

typedef ARRAY(struct gprof_function) gprof_graph_t;

/* Puts each function below its callers, and shares its time among them in proportion to their
 * calls, as gprof does. The sums of a function's calls and of its own time are kept. */
void gprof_unfold(const gprof_graph_t *graph, struct import *import, size_t root);
