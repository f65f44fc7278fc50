/* The topics of the summary itself: its call tree, its flat list and its counters. */
#pragma once

#include "analysis/overview.h"
#include "analysis/tables.h"

void print_time(const struct terminal *terminal, const struct summary *summary);
void print_tree(const struct terminal *terminal, const struct overview *overview, size_t top);
void print_flat(const struct terminal *terminal, const struct overview *overview, size_t top);
void print_counters(const struct terminal *terminal, const struct summary *summary, size_t top);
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
