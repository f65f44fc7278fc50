/* What grows as the run goes on: the time of a step, and memory. A set-up phase, or one change of
 * pace, is no growth; so each is judged in quarters, and must rise from every one to the next. */
#include "audit/checks.h"

#include "topics/memory.h"

enum {
    QUARTERS = 4
};

#define EACH_RISE 1.05
#define WHOLE_RISE 1.3
#define LEAST_MEMORY_RISE 8e6

struct pace {
    const char *name; /* NULL for the computing between MPI calls */
    double time[QUARTERS], in_mpi[QUARTERS], calls[QUARTERS];
    double cost; /* to a rank, over keeping the first quarter's pace; 0 unless it slows steadily */
    double cost_in_mpi; /* of that */
};

static double time_per_call(const struct pace *pace, size_t quarter)
{
    return pace->time[quarter] / pace->calls[quarter];
}

static void keep_worse(struct pace *worst, struct pace pace, double ranks)
{
    for (size_t q = 0; q < QUARTERS; q++) {
        if (pace.calls[q] < 2 * ranks ||
            (q && time_per_call(&pace, q) < EACH_RISE * time_per_call(&pace, q - 1)))
            return;
        pace.cost += (pace.time[q] - pace.calls[q] * time_per_call(&pace, 0)) / ranks;
        pace.cost_in_mpi +=
            (pace.in_mpi[q] - pace.calls[q] * pace.in_mpi[0] / pace.calls[0]) / ranks;
    }
    if (time_per_call(&pace, QUARTERS - 1) >= WHOLE_RISE * time_per_call(&pace, 0) &&
        pace.cost > worst->cost)
        *worst = pace;
}

static void look_at_iterations(const struct audit *audit, struct pace *worst)
{
    const struct overview *overview = audit->overview;
    FOR_EACH (phase, overview->phases.phases) {
        struct pace pace = {.name = overview->summary.flat.items[phase->region].name};
        /* Several threads may each run the iterations. */
        double side_by_side =
            fmax(ceil(spread_mean(&phase->totals.inclusive.spread) / audit->elapsed - 0.05), 1);
        double all = 0, before = 0;
        FOR_EACH (range, phase->iterations.ranges)
            all += range->calls;
        FOR_EACH (range, phase->iterations.ranges) {
            size_t quarter = all > 0 ? LESSER((size_t)(QUARTERS * before / all), QUARTERS - 1) : 0;
            quarter = phase->iterations.direction < 0 ? QUARTERS - 1 - quarter : quarter;
            pace.time[quarter] += range->time / side_by_side;
            pace.in_mpi[quarter] += range->in_mpi / side_by_side;
            pace.calls[quarter] += range->calls / side_by_side;
            before += range->calls;
        }
        keep_worse(worst, pace, (double)GREATER(phase->totals.calls.spread.ranks, 1));
    }
}

/* The cells from the first that has no start of MPI in it, to the last that has no end. */
struct span {
    size_t first, count;
};

static struct span steady_span(const struct timeline *timeline)
{
    struct span span = {0, timeline->cells.count};
    FOR_EACH (region, timeline->regions) {
        if (!region->is_mpi || role_of(region->name) != ROLE_LIFECYCLE)
            continue;
        while (span.count && region->exclusive[span.first] > 0)
            span = (struct span){span.first + 1, span.count - 1};
        while (span.count && region->exclusive[span.first + span.count - 1] > 0)
            span.count--;
    }
    return span;
}

static void look_at_timeline(const struct overview *overview, struct pace *worst)
{
    const struct timeline *timeline = &overview->timeline;
    const struct span span = steady_span(timeline);
    const double ranks = (double)overview->summary.whole.ranks;
    if (span.count < QUARTERS)
        return;
    FOR_EACH (region, timeline->regions) {
        struct pace pace = {.name = region->name};
        for (size_t i = 0; i < span.count && !region->is_mpi; i++) {
            pace.time[QUARTERS * i / span.count] += region->exclusive[span.first + i];
            pace.calls[QUARTERS * i / span.count] += region->calls[span.first + i];
        }
        keep_worse(worst, pace, ranks);
    }
    struct pace between = {0};
    for (size_t i = 0; i < span.count && !worst->name; i++) {
        const struct timeline_cell *cell = &timeline->cells.items[span.first + i];
        between.time[QUARTERS * i / span.count] += cell->rank_time - cell->in_mpi;
        between.calls[QUARTERS * i / span.count] += cell->mpi_calls;
    }
    keep_worse(worst, between, ranks);
}

void check_step_time(struct audit *audit)
{
    struct pace worst = {0};
    look_at_iterations(audit, &worst);
    if (!worst.name)
        look_at_timeline(audit->overview, &worst);
    /* Time in MPI has been judged already, and so has some of the work. */
    const double work = mean_useful_time(audit), growth = fmin(worst.cost, audit->elapsed);
    const double unexplained = work > 0 ? ledger_common_work(&audit->ledger) / work : 0;
    struct finding *finding = raise_symptom(
        audit, "step_time_growth", "Steps get slower", growth,
        take_common_work(audit, unexplained * fmin(growth, worst.cost - worst.cost_in_mpi)));
    if (!finding)
        return;
    finding->gain = isnan(finding->cost) ? NAN : growth;
    AUTO_FREE char *subject = worst.name ? text_format("A call of '%s'", worst.name)
                                         : text_copy("The work between two MPI calls");
    finding->text = text_format("%s takes %.1f times as long at the end as at the start.", subject,
                                time_per_call(&worst, QUARTERS - 1) / time_per_call(&worst, 0));
    add_evidence(
        finding, "Quarter by quarter: %s, %s, %s, %s.", seconds_text(time_per_call(&worst, 0)).text,
        seconds_text(time_per_call(&worst, 1)).text, seconds_text(time_per_call(&worst, 2)).text,
        seconds_text(time_per_call(&worst, 3)).text);
    finding->advice = text_copy("Unless the problem itself grows, look for a list that is never "
                                "emptied, or data that need sorting or rebalancing again.");
    if (worst.name)
        strings_add(&finding->regions, worst.name);
}

/* A leak is still there at the end. Much else may have been freed by then, so a fall says nothing;
 * but less than the rise is left, or the rank is back where it began. */
static bool was_freed(const struct rank_peak *rank, double before, double rise)
{
    return rank->resident_at_end < rise / 2 || fabs(rank->resident_at_end - before) < rise / 2 ||
           (rank->heap > rise / 2 && rank->heap_at_end < rise / 2);
}

void check_memory_growth(struct audit *audit)
{
    const struct timeline *timeline = &audit->overview->timeline;
    const struct span span = steady_span(timeline);
    if (span.count <= QUARTERS)
        return;
    const struct timeline_cell *marks[QUARTERS + 1];
    for (size_t q = 0; q <= QUARTERS; q++)
        marks[q] = &timeline->cells.items[span.first + q * (span.count - 1) / QUARTERS];
    const struct timeline_cell *first = marks[0], *last = marks[QUARTERS];
    double rise = last->resident.max - first->resident.max, rate = rise / (last->to - first->to);
    for (size_t q = 0; q < QUARTERS; q++)
        if (!marks[q]->resident.ranks ||
            marks[q + 1]->resident.max - marks[q]->resident.max < 0.1 * rise)
            return;
    if (rise < LEAST_MEMORY_RISE || rise < 0.1 * first->resident.max ||
        was_freed(peak_of_rank(audit->overview, last->resident.max_rank), first->resident.max,
                  rise))
        return;
    struct finding *finding = raise_finding(audit, "memory_growth", "Memory keeps growing", NAN);
    rank_set_add(&finding->ranks, (uint32_t)last->resident.max_rank);
    finding->text =
        text_format("The largest rank's memory rises all through the run, by %s a second.",
                    bytes_text(rate).text);
    add_evidence(finding, "It goes from %s to %s, on rank %" PRId64 " at the end.",
                 bytes_text(first->resident.max).text, bytes_text(last->resident.max).text,
                 last->resident.max_rank);
    double limit = memory_limit_of(audit->overview->run, last->resident.max_rank, 1).bytes;
    finding->gain_text =
        limit > last->resident.max
            ? text_format("No time; but at this rate that rank alone fills all %s in another %s.",
                          bytes_text(limit).text,
                          seconds_text((limit - last->resident.max) / rate).text)
            : text_copy("No time; but a longer run may exhaust the memory.");
    finding->advice = text_format(
        "Look for memory, or MPI requests and types, that each step takes and does not free. %s",
        memory_hint(audit->overview));
}
