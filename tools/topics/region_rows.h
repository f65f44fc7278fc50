/* What the tables of regions share: their columns, and the marks that qualify a row. */
#pragma once

#include "analysis/overview.h"

enum mark {
    MARK_UNENDED = 1 << 0,
    MARK_THROTTLED = 1 << 1,
    MARK_TOO_SHORT = 1 << 2,
    MARK_PARTLY_OMITTED = 1 << 3,
};

extern const struct doc_mark region_legend[];

/* Of a row that has these totals of the region. Either may be NULL. */
unsigned marks_of(const struct flat_region *region, const struct region_totals *totals);

/* The context of a table of regions, and of the tables inside it. */
struct region_table {
    const struct overview *overview;
    const char *share_label;
    double whole;     /* the base of the shares */
    bool shows_ranks; /* some region was not entered by all */
};

/* For a table that has just been added to its document. */
void start_regions(struct doc_table *table, const struct overview *overview,
                   const char *share_label, double whole);
/* Mean, minimum, maximum, and the sum's share of `whole`. */
void show_spread(struct doc_row *row, const struct spread *spread, const char *share_label,
                 double whole);
/* The marks and figures of a row that has its name. `time` is one of the totals. */
void show_totals(struct doc_row *row, const struct flat_region *region,
                 const struct region_totals *totals, const struct spread *time);
void put_totals(struct doc_row *row, const struct summary *summary,
                const struct region_totals *totals);
/* Its name, which people see too, and for programs its place in the flat list and the totals. */
void put_region(struct doc_row *row, const struct summary *summary, size_t number,
                const struct region_totals *totals);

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

/* Null if no rank has a value. */
json_t *spread_json(const struct spread *spread);

/* These are not measured, unless all MPI calls were. */
static inline double if_mpi_is_known(const struct summary *summary, double value)
{
    return knows_mpi_time(summary) ? value : NAN;
}

static inline json_t *mpi_spread_json(const struct summary *summary, const struct spread *spread)
{
    return knows_mpi_time(summary) ? spread_json(spread) : json_null();
}
