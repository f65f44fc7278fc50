/* A topic is one of the things that Perigee looks at inside a program, such as its files. It sums
 * what the ranks measured, adds findings to the audit, and describes itself in tables, which the
 * text report and the page both draw. tools/topics has them. */
#pragma once

#include "analysis/summary.h"
#include "model/run.h"
#include "model/selection.h"

struct audit;
struct overview;
struct section;
struct sink;

struct topic_rank {
    struct run *run;
    const struct selection *selection;
    const struct profile *whole; /* as it was read */
    const struct rank_paths
        *paths;                /* of the selected view of it, whose regions are the summary's */
    const int64_t *view_nodes; /* for each node of `whole`, its row in the view, or -1 */
};

/* Of a node of the whole profile. Under a focus, a root stands for the focused region alone. */
static inline bool is_selected_node(const struct topic_rank *rank, uint64_t node)
{
    return rank->view_nodes[node] >= 0 &&
           !(rank->selection->focus && rank->whole->nodes.items[node].parent < 0);
}

/* Any function may be NULL. The state starts as zeros. */
struct topic {
    const char *name, *title; /* the name is its view's */
    size_t state_size;
    void (*add)(void *state, const struct topic_rank *rank);
    void (*finish)(void *state);
    /* For what is not in the profiles. */
    void (*study)(void *state, const struct overview *overview);
    /* Before the audit's own checks of balance and communication, whose causes it may know. */
    void (*judge)(const void *state, struct audit *audit);
    /* If it was not measured, the section gets no table, and a note on what would measure it. */
    void (*describe)(const void *state, const struct overview *overview, struct section *section);
    void (*release)(void *state);

    /* Its exported table, if it has one. The columns are separated by commas. */
    const char *table, *columns;
    void (*export_rank)(struct sink *sink, struct run *run, const struct profile *profile);
};

/* X(name): there is a name_topic for each. */
#define TOPICS(X) X(openmp) X(samples) X(files) X(memory) X(system) X(trace)

enum topic_number {
#define X(name) TOPIC_##name,
    TOPICS(X)
#undef X
    TOPIC_COUNT
};

#define X(name) extern const struct topic name##_topic;
TOPICS(X)
#undef X

extern const struct topic *const topics[TOPIC_COUNT];
