/* Where the ranks ran: on CPUs that they share, or wherever the kernel put them. */
#include "audit/checks.h"

#include <string.h>

#define CPUS_KEY RANK_LIST ".cpus_allowed"

/* A list of CPUs is written as a set of ranks is. */
static rank_set_t cpus_of(const char *text)
{
    rank_set_t cpus = {0};
    if (text)
        rank_set_parse(text, &cpus);
    return cpus;
}

static bool lies_within(const rank_set_t *part, const rank_set_t *whole)
{
    FOR_EACH_RANK (cpu, *part)
        if (!rank_set_has(whole, cpu))
            return false;
    return part->count > 0;
}

/* The ranks that can run nowhere but on the CPUs of `one`. */
static rank_set_t confined_with(const struct audit *audit, const struct rank_row *one,
                                const char **lists)
{
    rank_set_t ranks = {0}, whole = cpus_of(lists[row_number(audit, one)]);
    FOR_EACH (row, audit->overview->ranks.rows) {
        rank_set_t part = cpus_of(row->node == one->node ? lists[row_number(audit, row)] : NULL);
        if (lies_within(&part, &whole))
            rank_set_add(&ranks, (uint32_t)row->rank);
        ARRAY_FREE(part);
    }
    ARRAY_FREE(whole);
    return ranks;
}

static size_t count_of_cpus(const char *list)
{
    rank_set_t cpus = cpus_of(list);
    size_t count = rank_set_size(&cpus);
    ARRAY_FREE(cpus);
    return count;
}

/* Without a CPU, a rank both computes and waits for longer. */
static void explain_by_delay(struct audit *audit)
{
    /* It is also late, and the others wait for that. */
    double lateness = 0;
    FOR_EACH (row, audit->overview->ranks.rows)
        if (row->time.delay > 0)
            lateness = fmax(lateness, row->time.delay * row->time.useful / row->time.window);
    FOR_EACH (row, audit->overview->ranks.rows) {
        double part = row->time.delay > 0 ? 1 - row->time.delay / row->time.window : 1;
        audit->ranks[row_number(audit, row)].useful *= part;
        audit->ranks[row_number(audit, row)].part_of_mpi *=
            row->time.in_mpi > 0 ? fmax(part - lateness / row->time.in_mpi, 0) : part;
    }
}

/* OpenMP's workers may have been at work without being measured. */
static uint64_t busy_threads_of(const struct audit *audit, const struct rank_row *row)
{
    const char *paradigms = audit_term(audit, "application.paradigms");
    uint64_t measured = GREATER(row->time.busy_threads, 1), asked = 1;
    if (paradigms && strstr(paradigms, "OpenMP") &&
        text_equal(audit_term(audit, "run.threads_per_process"), "1"))
        parse_unsigned(audit_term(audit, "run.environment.OMP_NUM_THREADS"), &asked);
    return GREATER(measured, asked);
}

static void describe_sharing(struct finding *finding, const char *node, const char *list,
                             uint64_t threads)
{
    AUTO_FREE char *who = ranks_text(&finding->ranks);
    AUTO_FREE char *whose = threads > 1 ? text_format("the %" PRIu64 " threads of ",
                                                      threads * rank_set_size(&finding->ranks))
                                        : text_copy("");
    AUTO_FREE char *first_cpus = excerpt_text(list, 40);
    finding->text = text_format("On %s, %s%s take turns on %s (%s).", node, whose, who,
                                plural_text((int64_t)count_of_cpus(list), "CPU").text, first_cpus);
    finding->advice =
        text_copy(threads > 1 ? "Give each thread a core of its own: fewer threads, or mpirun "
                                "--map-by slot:PE=N, or srun --cpus-per-task=N."
                              : "Give each rank a core of its own: fewer ranks on a node, or "
                                "mpirun --bind-to core, or srun --cpu-bind=cores.");
}

static void describe_noise(struct finding *finding, const char *node, int64_t rank)
{
    rank_set_add(&finding->ranks, (uint32_t)rank);
    finding->text = text_format(
        "Something other than this job's measured threads takes the CPU of rank %" PRId64 " on %s.",
        rank, node);
    finding->advice =
        text_copy("Look on that node for another job, a leftover process or a CPU quota, "
                  "and ask for whole nodes (Slurm: --exclusive).");
}

/* A rank's wait for a CPU holds up the run only by as much as it exceeds its time to spare. */
static double cost_of_delay(const struct rank_row *row, double most_useful)
{
    return row->time.delay - (most_useful - row->time.useful);
}

static const struct rank_row *most_delayed(const struct audit *audit, double most_useful)
{
    const struct rank_row *worst = busiest_rank(audit);
    FOR_EACH (row, audit->overview->ranks.rows)
        if (cost_of_delay(row, most_useful) > cost_of_delay(worst, most_useful))
            worst = row;
    return worst;
}

void check_shared_cores(struct audit *audit)
{
    /* Of one rank alone, it cannot be told who else has its CPUs. */
    if (audit->overview->summary.is_excerpt || audit->overview->summary.lacks & LACKS_HOST)
        return;
    const double most_useful = busiest_rank(audit)->time.useful;
    AUTO_FREE const char **lists = term_by_rank(audit, CPUS_KEY);
    const struct rank_row *worst = most_delayed(audit, most_useful);
    const char *list = lists[row_number(audit, worst)],
               *node = audit->overview->ranks.nodes.items[worst->node];
    rank_set_t ranks = confined_with(audit, worst, lists);
    const uint64_t threads = busy_threads_of(audit, worst);
    const double cpus = (double)count_of_cpus(list),
                 sharers = (double)(rank_set_size(&ranks) * threads);
    /* Where the kernel does not tell the wait, it is that of equal shares. */
    const bool is_measured = !isnan(worst->time.delay), is_shared = list && sharers > cpus;
    double cost = is_measured ? fmin(cost_of_delay(worst, most_useful), worst->time.delay)
                  : is_shared ? worst->time.window * (1 - cpus / sharers)
                              : 0;
    struct finding *finding = is_shared ? raise_finding(audit, "shared_cores", "Shared cores", cost)
                                        : raise_finding(audit, "noise", "Noise", cost);
    if (finding && is_shared) {
        finding->ranks = rank_set_copy(&ranks);
        describe_sharing(finding, node, list, threads);
    } else if (finding) {
        describe_noise(finding, node, worst->rank);
    }
    ARRAY_FREE(ranks);
    if (!finding)
        return;
    strings_add(&finding->nodes, node);
    if (audit->overview->request.selection.focus && is_measured)
        add_evidence(finding,
                     "The cost is an estimate: this region's share of the whole run's wait.");
    else if (is_measured)
        add_evidence(finding, "Rank %" PRId64 " was ready to run, but had no CPU, for %s.",
                     worst->rank, seconds_text(worst->time.delay).text);
    else
        add_evidence(finding, "The cost is an estimate, from equal shares of those CPUs.");
    explain_by_delay(audit);
}

void check_binding(struct audit *audit)
{
    const struct rank_table *table = &audit->overview->ranks;
    AUTO_FREE const char **lists = term_by_rank(audit, CPUS_KEY);
    uint64_t processors, domains = 0;
    if (table->rows.count <= table->nodes.count || audit->overview->summary.lacks & LACKS_HOST ||
        !parse_unsigned(audit_term(audit, "system.processors_per_node"), &processors))
        return;
    rank_set_t unbound = {0};
    FOR_EACH (row, table->rows)
        if (processors > 1 && count_of_cpus(lists[row_number(audit, row)]) >= processors)
            rank_set_add(&unbound, (uint32_t)row->rank);
    if (!unbound.count)
        return;
    AUTO_FREE char *who = ranks_text(&unbound);
    parse_unsigned(audit_term(audit, "system.numa_nodes"), &domains);
    if (domains < 2) {
        add_note(audit,
                 "No binding keeps %s to a core; on a node with one memory domain that seldom "
                 "costs much.",
                 who);
        ARRAY_FREE(unbound);
        return;
    }
    struct finding *finding = raise_finding(audit, "unbound_ranks", "Unbound ranks", NAN);
    finding->ranks = unbound;
    finding->text =
        text_format("The kernel may move %s to any CPU, away from caches and memory.", who);
    add_evidence(finding, "A node has %" PRIu64 " CPUs in %" PRIu64 " memory domains.", processors,
                 domains);
    finding->gain_text = text_copy("Not measured; a bound run would show it.");
    finding->advice = text_copy("Bind them: mpirun --bind-to core, or srun --cpu-bind=cores.");
}
