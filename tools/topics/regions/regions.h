/* The topics of the summary itself: its call tree, its flat list and its counters. */
#pragma once

#include "analysis/overview.h"
#include "analysis/tables.h"

void describe_time(const struct summary *summary, struct document *document);
void describe_tree(const void *state, const struct overview *overview, struct document *document);
void describe_flat(const void *state, const struct overview *overview, struct document *document);
void describe_counters(const struct summary *summary, size_t most_rows, struct document *document);
char *counter_total_text(const struct summary *summary, const struct summary_counter *counter);

typedef ARRAY(struct cell) cells_t;

void add_cells(cells_t *cells, const struct cell *more, size_t count);
#define ADD_CELLS(cells, ...)                            \
    add_cells(cells, (const struct cell[]){__VA_ARGS__}, \
              sizeof(const struct cell[]){__VA_ARGS__} / sizeof(struct cell))
/* The columns that the tables `regions` and `snapshots` share, from `path` to the counters. */
void add_path_cells(cells_t *cells, const struct export *export, const struct profile *profile,
                    const struct call_paths *paths, const struct call_path *path,
                    const char *names);
/* The innermost phase around a path. */
struct cell phase_cell(const struct call_paths *paths, const struct call_path *path);
