#include "analysis/ledger.h"

#include <math.h>

static struct rank_account account_of(const struct summary *summary, const struct rank_row *row)
{
    struct rank_account account = {.is_judged = row->time.is_mpi_window || !summary->window.ranks,
                                   .on_cpu = 1,
                                   .work = row->time.useful,
                                   .in_region = allocate(row->cells.count, sizeof(double))};
    FOR_EACH (cell, row->cells)
        if (!summary->flat.items[cell->region].is_mpi)
            account.in_region[cell - row->cells.items] = cell->on_first_thread;
    return account;
}

struct ledger ledger_open(const struct summary *summary, const struct rank_table *table,
                          const struct rank_row *busiest)
{
    struct ledger ledger = {table, .ranks = allocate(table->rows.count, sizeof *ledger.ranks)};
    for (size_t i = 0; i < table->rows.count; i++) {
        ledger.ranks[i] = account_of(summary, &table->rows.items[i]);
        if (ledger.ranks[i].is_judged)
            ledger.elapsed = fmax(ledger.elapsed, table->rows.items[i].time.window);
    }
    ledger.unclaimed = ledger.elapsed;
    for (enum mpi_role role = 0; busiest && role < ROLE_COUNT; role++)
        ledger.in_mpi[role] = role == ROLE_LIFECYCLE ? 0 : busiest->in_role[role];
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->table->rows.count; i++)
        free(ledger->ranks[i].in_region);
    free(ledger->ranks);
}

static double claimed_of(const struct ledger *ledger, const struct claim *claim, size_t row)
{
    const struct rank_account *account = &ledger->ranks[row];
    return claim ? fmin(claim->seconds[row] * (claim->is_cpu_time ? 1 : account->on_cpu),
                        account->work)
                 : 0;
}

struct spread ledger_work(const struct ledger *ledger, const struct claim *claim)
{
    struct spread work = {0};
    for (size_t i = 0; i < ledger->table->rows.count; i++)
        if (ledger->ranks[i].is_judged)
            spread_add(&work, ledger->ranks[i].work - claimed_of(ledger, claim, i),
                       ledger->table->rows.items[i].rank);
    return work;
}

double ledger_imbalance(const struct ledger *ledger, const struct claim *claim)
{
    const struct spread work = ledger_work(ledger, claim);
    return work.max - spread_mean(&work);
}

double ledger_communication(const struct ledger *ledger)
{
    double sum = 0;
    for (enum mpi_role role = 0; role < ROLE_COUNT; role++)
        sum += ledger->in_mpi[role];
    return sum;
}

double ledger_common_work(const struct ledger *ledger)
{
    const struct spread work = ledger_work(ledger, NULL);
    return fmax(spread_mean(&work) - ledger->taken_from_all, 0);
}

/* From every region alike, and from the time in none. */
static void keep_part(struct ledger *ledger, size_t row, double part)
{
    struct rank_account *account = &ledger->ranks[row];
    account->work *= part;
    for (size_t i = 0; i < ledger->table->rows.items[row].cells.count; i++)
        account->in_region[i] *= part;
}

static void take_from_rank(struct ledger *ledger, const struct claim *claim, size_t number)
{
    const struct rank_row *row = &ledger->table->rows.items[number];
    struct rank_account *account = &ledger->ranks[number];
    const double claimed = claimed_of(ledger, claim, number);
    double named = 0;
    for (size_t i = 0; i < row->cells.count && claim->is_named; i++)
        if (claim->is_named[row->cells.items[i].region])
            named += account->in_region[i];
    const double from_named = fmin(claimed, named);
    for (size_t i = 0; i < row->cells.count && claim->is_named && named > 0; i++)
        if (claim->is_named[row->cells.items[i].region])
            account->in_region[i] *= 1 - from_named / named;
    account->work -= from_named;
    if (account->work > 0)
        keep_part(ledger, number, fmax(1 - (claimed - from_named) / account->work, 0));
}

void ledger_take(struct ledger *ledger, const struct claim *claim)
{
    for (size_t i = 0; i < ledger->table->rows.count; i++)
        if (claim->seconds[i] > 0)
            take_from_rank(ledger, claim, i);
}

void ledger_take_delay(struct ledger *ledger, size_t row, double on_cpu)
{
    ledger->ranks[row].on_cpu *= on_cpu;
    keep_part(ledger, row, on_cpu);
}

double ledger_take_communication(struct ledger *ledger, double seconds)
{
    const double all = ledger_communication(ledger), taken = fmin(fmax(seconds, 0), all);
    for (enum mpi_role role = 0; all > 0 && role < ROLE_COUNT; role++)
        ledger->in_mpi[role] *= 1 - taken / all;
    return taken;
}

double ledger_most_gain(const struct ledger *ledger, const double *seconds)
{
    double most_left = 0;
    for (size_t i = 0; i < ledger->table->rows.count; i++)
        if (ledger->ranks[i].is_judged)
            most_left = fmax(most_left,
                             ledger->table->rows.items[i].time.useful - (seconds ? seconds[i] : 0));
    return ledger->elapsed - most_left;
}
