/* What the tables of regions share: their columns, and the marks that qualify a row. */
#pragma once

#include "analysis/summary.h"
#include "document/json.h"
#include "document/terminal.h"

enum mark {
    MARK_UNENDED = 1 << 0,
    MARK_THROTTLED = 1 << 1,
    MARK_TOO_SHORT = 1 << 2,
    MARK_PARTLY_OMITTED = 1 << 3,
};

/* Of a row that has these totals of the region. Either may be NULL. */
unsigned marks_of(const struct flat_region *region, const struct region_totals *totals);
/* Starts a row with the label and its marks, which are added to those `seen`. */
void start_marked_row(struct text_table *table, const char *label, unsigned marks, unsigned *seen);
/* A note on what each means. */
void print_marks(const struct terminal *terminal, unsigned marks);

/* Mean, minimum, maximum, and the sum's share of `whole`. */
void add_spread(struct text_table *table, const struct spread *spread, double whole);

struct region_table {
    struct text_table table;
    const struct summary *summary;
    bool shows_ranks; /* some region was not entered by all */
    unsigned marks;
};

struct region_table start_regions(const struct summary *summary, const char *share_heading);
void add_region(struct region_table *regions, const char *label, const struct flat_region *region,
                const struct region_totals *totals, const struct spread *time, double whole);
/* Prints it, with its notes. */
void finish_regions(struct region_table *regions, const struct terminal *terminal);

static inline bool has_threads(const struct summary *summary)
{
    return summary->threads > summary->whole.ranks;
}

/* For the end of a heading about "a rank". */
static inline const char *threads_clause(const struct summary *summary)
{
    return has_threads(summary) ? ", summed over its threads" : "";
}

/* For a column of shares of the summary's thread_time. */
static inline const char *thread_time_heading(const struct summary *summary)
{
    return has_threads(summary) ? "of threads" : "of run";
}

/* The flat list, by exclusive time. The caller frees it. */
const struct flat_region **regions_by_time(const struct summary *summary);

/* ---- As JSON. Each gives a new value. ---- */

json_t *spread_json(const struct spread *spread); /* null if no rank has a value */
/* Takes `object`, and adds the totals to it. */
json_t *totals_json(const struct summary *summary, json_t *object,
                    const struct region_totals *totals);
json_t *region_json(const struct summary *summary, size_t number,
                    const struct region_totals *totals);
/* Null, unless all MPI calls were measured. */
json_t *mpi_json(const struct summary *summary, double value);
json_t *mpi_spread_json(const struct summary *summary, const struct spread *spread);
