#include "analysis/checks.h"

#include <stdio.h>
#include <string.h>

static void add_sentence(strings_t *list, const char *pattern, va_list arguments)
{
    *ARRAY_ADD(*list) = text_vformat(pattern, arguments);
}

void add_evidence(struct finding *finding, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    add_sentence(&finding->evidence, pattern, arguments);
    va_end(arguments);
}

void add_note(struct audit *audit, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    add_sentence(&audit->notes, pattern, arguments);
    va_end(arguments);
}

struct figure cost_text(const struct audit *audit, double seconds)
{
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.16s (%.12s)", seconds_text(seconds).text,
             share_text(seconds, audit->elapsed).text);
    return figure;
}

char *ranks_text(const rank_set_t *ranks)
{
    enum {
        LONGEST = 40
    };
    AUTO_FREE char *list = rank_set_text(ranks);
    size_t count = rank_set_size(ranks);
    if (strlen(list) <= LONGEST)
        return text_format("%s %s", count == 1 ? "rank" : "ranks", list);
    const char *comma = memrchr(list, ',', LONGEST);
    return text_format("%zu ranks (%.*s and more)", count, (int)(comma - list), list);
}

bool compares_ranks(const struct audit *audit)
{
    return audit->overview->summary.useful.ranks > 1 && !isnan(audit->efficiency.parallel);
}

const struct rank_row *busiest_rank(const struct audit *audit)
{
    const struct rank_row *busiest = audit->overview->ranks.rows.items;
    FOR_EACH (row, audit->overview->ranks.rows)
        if (row->time.is_mpi_window == busiest->time.is_mpi_window
                ? row->time.useful > busiest->time.useful
                : row->time.is_mpi_window)
            busiest = row;
    return busiest;
}

double unexplained_part_of_waits(const struct audit *audit)
{
    const double in_mpi = busiest_rank(audit)->time.in_mpi;
    return in_mpi > 0 ? fmin(ledger_communication(&audit->ledger) / in_mpi, 1) : 1;
}

double mean_useful_time(const struct audit *audit)
{
    struct spread useful = {0};
    FOR_EACH (row, audit->overview->ranks.rows)
        if (audit->ledger.ranks[row_number(audit, row)].is_judged)
            spread_add(&useful, row->time.useful, row->rank);
    return spread_mean(&useful);
}

double *figures_by_rank(const struct audit *audit)
{
    return allocate(audit->overview->ranks.rows.count, sizeof(double));
}

bool was_run_with(struct run *run, const char *option)
{
    AUTO_FREE char *key = text_format("data.settings.%s", option);
    const char *value = run_term(run, key);
    AUTO_FREE char *word = text_format(" %s ", value ? value : "off");
    return !strcasestr("  off no false 0 ", word);
}

const char **term_by_rank(const struct audit *audit, const char *key)
{
    const struct rank_table *table = &audit->overview->ranks;
    const size_t ranks = (size_t)table->rows.items[table->rows.count - 1].rank + 1;
    AUTO_FREE const char **own = allocate(ranks, sizeof *own);
    const char *common = NULL;
    FOR_EACH (term, run_record(audit->overview->run)->terms) {
        if (!text_equal(term->key, key))
            continue;
        common = term->ranks.count ? common : term->value;
        FOR_EACH_RANK (rank, term->ranks)
            if (rank < ranks)
                own[rank] = term->value;
    }
    const char **values = allocate(table->rows.count, sizeof *values);
    FOR_EACH (row, table->rows)
        values[row_number(audit, row)] = own[row->rank] ? own[row->rank] : common;
    return values;
}
