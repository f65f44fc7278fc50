/* What the checks of an audit share. audit.c has their list, in which causes come before symptoms.
 */
#pragma once

#include "audit/audit.h"
#include "support/units.h"

#include <inttypes.h>

enum {
    MOST_EVIDENCE = 3
};

void describe_background(struct audit *audit);
void list_measures(struct audit *audit);

void check_ending(struct audit *audit);
void check_shared_cores(struct audit *audit);
void check_binding(struct audit *audit);
void check_slow_nodes(struct audit *audit);
void check_serial_sections(struct audit *audit);
void check_imbalance(struct audit *audit);
void check_waiting(struct audit *audit);
void check_communication(struct audit *audit);
void check_step_time(struct audit *audit);
void check_memory_growth(struct audit *audit);
void check_optimisation(struct audit *audit);
void check_overhead(struct audit *audit);
void check_children(struct audit *audit);

/* A new finding to fill in, valid until the next. NULL if it costs too little; one that still
 * costs something leaves a note. `cost` is NAN if it is not known. */
struct finding *raise_finding(struct audit *audit, const char *kind, const char *title,
                              double cost);
void add_evidence(struct finding *finding, const char *pattern, ...) PRINTF_LIKE(2, 3);
void add_note(struct audit *audit, const char *pattern, ...) PRINTF_LIKE(2, 3);

/* "1.20 s (31.4%)", of the elapsed time. */
struct figure cost_text(const struct audit *audit, double seconds);
/* "rank 3" or "ranks 0-3,7", cut if it is long. */
char *ranks_text(const rank_set_t *ranks);
/* "MPI_Wait in exchange (halo.c:31)". */
char *site_text(const struct site_sum *site);

/* Whether several ranks ran MPI, and all their calls were timed. */
bool compares_ranks(const struct audit *audit);
/* The row of the rank with the most useful time, on which the others wait. */
const struct rank_row *busiest_rank(const struct audit *audit);
/* The greatest useful time less the mean, of what is still unexplained. */
double unexplained_imbalance(const struct audit *audit);
/* Ranks and threads also wait for one that has no CPU. This is the part not yet blamed on that. */
double unexplained_part_of_waits(const struct audit *audit);

/* Each row's value of a term, or NULL. The caller frees the list, and the record has the values. */
const char **term_by_rank(const struct audit *audit, const char *key);

static inline size_t row_number(const struct audit *audit, const struct rank_row *row)
{
    return (size_t)(row - audit->overview->ranks.rows.items);
}

static inline const char *audit_term(const struct audit *audit, const char *key)
{
    return run_term(audit->overview->run, key);
}
