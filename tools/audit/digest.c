#include "audit/digest.h"

#include "audit/audit.h"
#include "topics/trace.h"

static struct digest_figures figures_of(const struct region_totals *totals, double ranks)
{
    return (struct digest_figures){
        .calls = totals->calls.spread.sum / ranks,
        .inclusive = totals->inclusive.spread.sum / ranks,
        .exclusive = totals->exclusive.spread.sum / ranks,
        .bytes_sent = totals->sent / ranks,
        .greatest_inclusive = totals->inclusive.spread.max,
        .greatest_exclusive = totals->exclusive.spread.max,
        .in_window = totals->in_window.spread.sum / ranks,
        .greatest_in_window = totals->in_window.spread.max,
    };
}

static void add_regions(struct digest *digest, const struct summary *summary)
{
    const double ranks = (double)summary->whole.ranks;
    FOR_EACH (region, summary->flat)
        *ARRAY_ADD(digest->regions) =
            (struct digest_region){text_copy(region->name), text_copy(region->group),
                                   region->is_mpi, figures_of(&region->totals, ranks)};
    for (size_t i = ROOT_COUNT; i < summary->tree.count; i++) {
        const struct tree_node *node = &summary->tree.items[i];
        const int64_t parent =
            node->parent < ROOT_COUNT ? -1 : (int64_t)(node->parent - ROOT_COUNT);
        const bool is_on_first_thread = parent < 0 ? node->parent == FIRST_THREADS
                                                   : digest->paths.items[parent].is_on_first_thread;
        *ARRAY_ADD(digest->paths) = (struct digest_path){
            parent, node->region, figures_of(&node->totals, ranks), is_on_first_thread};
    }
    struct digest_figures rest = figures_of(&summary->tree.items[FIRST_THREADS].totals, ranks);
    rest.inclusive = rest.exclusive;
    rest.greatest_inclusive = rest.greatest_exclusive;
    *ARRAY_ADD(digest->paths) = (struct digest_path){-1, digest->regions.count, rest, true};
    *ARRAY_ADD(digest->regions) =
        (struct digest_region){text_copy(OUTSIDE_REGIONS), text_copy(""), false, rest};
}

static void add_measurements(struct digest *digest, const struct overview *overview)
{
    const struct summary *summary = &overview->summary;
    struct audit audit = audit_of(overview);
    struct spread useful = {0}, delay = {0};
    FOR_EACH (row, overview->ranks.rows) {
        spread_add(&useful, row->time.useful, row->rank);
        if (!isnan(row->time.delay))
            spread_add(&delay, row->time.delay, row->rank);
    }
    digest->delay = delay.ranks ? spread_mean(&delay) : NAN;
    digest->greatest_delay = delay.ranks ? delay.max : NAN;
    digest->ranks = overview->run->ranks;
    digest->ranks_read = summary->whole.ranks;
    digest->threads = summary->threads;
    digest->nodes = (int64_t)overview->ranks.nodes.count;
    digest->whole = summary->whole.max;
    digest->elapsed = audit.elapsed;
    digest->lacks_window = summary->has_mpi && summary->lacks & LACKS_WINDOW;
    digest->useful = summary->lacks_mpi_calls ? NAN : spread_mean(&useful);
    digest->in_mpi = knows_mpi_time(summary) ? spread_mean(&summary->in_mpi) : NAN;
    digest->parallel = audit.whole.parallel;
    digest->load_balance = audit.whole.load_balance;
    digest->communication = audit.whole.communication;
    digest->instructions = useful_count(summary, INSTRUCTION_COUNTERS);
    digest->cycles = useful_count(summary, CYCLE_COUNTERS);
    digest->peak_resident = summary->peak_resident.ranks ? summary->peak_resident.max : NAN;
    FOR_EACH (finding, audit.findings) {
        digest->lacked_cpus |= text_is_one_of(finding->kind, "noise shared_cores");
        digest->shared_cores |= text_equal(finding->kind, "shared_cores");
    }
    add_regions(digest, summary);
    audit_free(&audit);
}

static struct digest empty_digest(const struct run *run)
{
    return (struct digest){.name = text_copy(run->name),
                           .whole = NAN,
                           .elapsed = NAN,
                           .useful = NAN,
                           .in_mpi = NAN,
                           .parallel = NAN,
                           .load_balance = NAN,
                           .communication = NAN,
                           .instructions = NAN,
                           .cycles = NAN,
                           .delay = NAN,
                           .greatest_delay = NAN,
                           .peak_resident = NAN};
}

static void take_record(struct run *run, struct digest *digest)
{
    digest->record = *run_record(run);
    run->record = (struct record){0};
}

void digest_of_record(struct run *run, struct digest *digest)
{
    *digest = empty_digest(run);
    parse_signed(run_term(run, "run.processes"), &digest->ranks);
    const char *elapsed = run_term(run, "run.elapsed_s");
    if (elapsed)
        parse_number(elapsed, &digest->whole);
    digest->nodes = (int64_t)run_record(run)->nodes.count;
    take_record(run, digest);
}

bool digest_of(struct run *run, const char *focus, struct digest *digest, struct error *error)
{
    if (!run->roster.members.count && run_record(run)->terms.count) {
        digest_of_record(run, digest);
        return true;
    }
    *digest = empty_digest(run);
    const struct request request = {
        .selection = {.rank = SELECT_ALL, .thread = SELECT_ALL, .focus = focus},
        .parts = WITH_RANKS | WITH_TOPICS,
        .depth = SIZE_MAX,
        .most_cells = 1};
    struct overview overview = overview_of(run, &request);
    bool is_good = overview_check(&overview, error);
    if (is_good)
        add_measurements(digest, &overview);
    digest->has_trace = ((const struct trace_topic *)overview.topics[TOPIC_trace])->was_recorded;
    overview_free(&overview);
    take_record(run, digest);
    return is_good;
}

bool digest_read(const char *name, const char *focus, struct digest *digest, struct error *error)
{
    struct run run;
    *digest = (struct digest){0};
    if (!run_open(name, &run, error))
        return false;
    bool is_read = digest_of(&run, focus, digest, error);
    free(digest->name);
    digest->name = text_copy(name);
    run_say_problems(&run);
    run_close(&run);
    return is_read;
}

void digest_free(struct digest *digest)
{
    FOR_EACH (region, digest->regions) {
        free(region->name);
        free(region->group);
    }
    ARRAY_FREE(digest->regions);
    ARRAY_FREE(digest->paths);
    record_free(&digest->record);
    free(digest->name);
}
