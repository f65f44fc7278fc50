/* The ledger: the seconds of the window that no finding has explained yet. Every finding takes its
 * cost from it, so no second is blamed twice, and the costs never add up to more than the window.
 *
 * The window is the sum of three accounts: the mean rank's work, the imbalance (what the busiest
 * rank works more than that), and communication (the rest). */
#pragma once

#include "analysis/rank_table.h"

struct rank_account {
    bool is_judged;    /* false for a process without MPI in a run with it */
    double on_cpu;     /* the part of its time that a wait for a CPU does not explain */
    double work;       /* outside MPI */
    double *in_region; /* of that work, for each of its row's cells */
};

struct ledger {
    const struct rank_table *table;
    struct rank_account *ranks; /* for each row of the table */
    double elapsed, unclaimed;
    double taken_from_all;     /* of the mean rank's work, and from no rank's account */
    double in_mpi[ROLE_COUNT]; /* the busiest rank's */
    double doubtful;           /* of that, what may yet be a wait for a CPU */
};

/* Work that a cause accounts for. It is taken from the named regions, and then from the others. */
struct claim {
    const double *seconds; /* as measured, for each row */
    const bool *is_named;  /* for each region of the summary; or NULL */
    bool is_cpu_time;      /* rather than wall time, which includes waits for a CPU */
};

struct ledger ledger_open(const struct summary *summary, const struct rank_table *table,
                          const struct rank_row *busiest);
void ledger_free(struct ledger *ledger);

/* Each rank's unexplained work, as it would be after the claim, which may be NULL. */
struct spread ledger_work(const struct ledger *ledger, const struct claim *claim);
double ledger_imbalance(const struct ledger *ledger, const struct claim *claim);
double ledger_communication(const struct ledger *ledger);
/* The mean rank's work that can still be taken from all ranks alike. */
double ledger_common_work(const struct ledger *ledger);

void ledger_take(struct ledger *ledger, const struct claim *claim);
/* The rank had a CPU for only this part of its time. */
void ledger_take_delay(struct ledger *ledger, size_t row, double on_cpu);
/* From every role alike. Gives what there was to take. */
double ledger_take_communication(struct ledger *ledger, double seconds);

/* The most that the run could gain if each rank worked `seconds` less, however the ranks depend on
 * each other: it cannot end before the rank with most work left. NULL stands for zeros. */
double ledger_most_gain(const struct ledger *ledger, const double *seconds);
