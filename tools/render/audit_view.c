/* The audit as text: one screen by default, and every finding with all its evidence in detail. */
#include "render/text_report.h"

#include "audit/audit.h"
#include "render/bars.h"
#include "support/units.h"

enum {
    BRIEF_FINDINGS = 2,
    BAR_WIDTH = 10
};

static void add_measure(struct text_table *table, const struct terminal *terminal,
                        const struct measure *measure)
{
    AUTO_FREE char *label = text_format("%*s%s", 2 * measure->depth, "", measure->label);
    AUTO_FREE char *figure = NULL;
    if (isnan(measure->value)) {
        figure = text_copy("not measured");
    } else if (measure->unit) {
        figure = text_format("%.2f", measure->value);
    } else {
        AUTO_FREE char *bar = bar_text(terminal, measure->value, BAR_WIDTH);
        figure = text_format("%.2f %s", measure->value, bar);
    }
    table_row(table);
    TABLE_CELLS(table, label, figure,
                isnan(measure->value) ? measure->why_not
                : measure->unit       ? measure->unit
                                      : measure->meaning);
}

static bool is_hybrid(const struct audit *audit)
{
    return !isnan(audit->efficiency.parallel) && !isnan(audit->openmp.parallel);
}

/* The hybrid tree has room for only two levels under its root. */
static bool is_on_first_screen(const struct audit *audit, const struct measure *measure)
{
    return is_hybrid(audit) ? measure->depth <= 2
                            : audit->overview->ranks.nodes.count > 1 ||
                                  !text_ends_with(measure->label, " nodes");
}

static void print_efficiency(const struct terminal *terminal, const struct audit *audit,
                             bool is_detailed)
{
    print_heading(terminal, "Efficiency of the %s %s", seconds_text(audit->elapsed).text,
                  audit->window);
    struct text_table table = {.text_columns = 3, .has_no_headings = true};
    FOR_EACH (measure, audit->tree)
        if (is_detailed || is_on_first_screen(audit, measure))
            add_measure(&table, terminal, measure);
    FOR_EACH (measure, audit->metrics)
        add_measure(&table, terminal, measure);
    table_print(&table, terminal);
}

static void print_finding(const struct terminal *terminal, const struct audit *audit, size_t number,
                          bool is_detailed)
{
    const struct finding *finding = &audit->findings.items[number];
    if (isnan(finding->cost))
        print_heading(terminal, "%zu. %s", number + 1, finding->title);
    else
        print_heading(terminal, "%zu. %s: %s, %s of that time", number + 1, finding->title,
                      seconds_text(finding->cost).text,
                      share_text(finding->cost, audit->elapsed).text);
    if (is_detailed) {
        print_item(terminal, "   ", "%s", finding->text);
        FOR_EACH (evidence, finding->evidence)
            print_item(terminal, "   - ", "%s", *evidence);
    } else {
        print_item(terminal, "   ", "%s %s", finding->text,
                   finding->evidence.count ? *finding->evidence.items : "");
    }
    print_item(terminal, "   Gain: ", "%s", finding->gain_text);
    print_item(terminal, "   Try:  ", "%s", finding->advice);
}

static void print_findings(const struct terminal *terminal, const struct audit *audit,
                           bool is_detailed)
{
    size_t shown =
        is_detailed ? audit->findings.count : LESSER(audit->findings.count, BRIEF_FINDINGS);
    if (!shown)
        print_heading(terminal, "%s", audit->headline);
    for (size_t i = 0; i < shown; i++)
        print_finding(terminal, audit, i, is_detailed);
    struct buffer rest = {0};
    for (size_t i = shown; i < audit->findings.count; i++) {
        const struct finding *finding = &audit->findings.items[i];
        buffer_printf(&rest, " %zu. %s", i + 1, finding->title);
        if (!isnan(finding->cost))
            buffer_printf(&rest, " (%s)", share_text(finding->cost, audit->elapsed).text);
    }
    if (rest.length)
        print_heading(terminal, "With --detail:%s", rest.bytes);
    free(rest.bytes);
    if (shown && is_detailed && audit->notes.count)
        print_heading(terminal, "Notes");
    for (size_t i = 0; i < audit->notes.count && (is_detailed || !shown); i++)
        print_item(terminal, "  - ", "%s", audit->notes.items[i]);
}

static void print_totals(const struct terminal *terminal, const struct summary *summary)
{
    if (knows_mpi_time(summary))
        print_paragraph(terminal, 2,
                        "mean rank: %s outside MPI, %s in it, %s starting and ending it",
                        seconds_text(spread_mean(&summary->outside_mpi)).text,
                        seconds_text(spread_mean(&summary->in_mpi)).text,
                        seconds_text(spread_mean(&summary->starting_and_ending)).text);
    else
        print_paragraph(terminal, 2, "time in MPI: not measured");
    if (summary->paused.max > 0)
        print_paragraph(terminal, 2, "paused, not measured: %s a rank",
                        seconds_text(spread_mean(&summary->paused)).text);
    FOR_EACH (counter, summary->counters) {
        AUTO_FREE char *total = counter_total_text(summary, counter);
        print_paragraph(terminal, 2, "%s", total);
    }
}

void print_audit(const struct terminal *terminal, const struct overview *overview, size_t top)
{
    const bool is_detailed = overview->request.is_detailed;
    const struct summary *summary = &overview->summary;
    struct audit audit = audit_of(overview);
    FOR_EACH (fact, audit.background)
        print_paragraph(terminal, 2, "%s: %s", fact->label, fact->text);
    print_efficiency(terminal, &audit, is_detailed);
    print_findings(terminal, &audit, is_detailed);
    const bool has_taller_tree = !is_detailed && is_hybrid(&audit);
    audit_free(&audit);

    if (is_detailed) {
        print_time(terminal, summary);
        print_tree(terminal, summary, top);
    }
    /* With the hot functions there, the screen has room for fewer regions. */
    bool is_crowded = !is_detailed && print_brief_sections(terminal, overview, top);
    size_t rows = is_crowded && top != SIZE_MAX ? top / 2 + 1 : top;
    print_flat(terminal, summary, has_taller_tree && top != SIZE_MAX && rows > 2 ? rows - 2 : rows);
    print_overhead(terminal, overview, top);
    if (is_detailed) {
        print_counters(terminal, summary, top);
        print_mpi(terminal, overview, top);
        for (enum topic_number topic = 0; topic < TOPIC_COUNT; topic++)
            print_section(terminal, overview, topic, top);
    } else {
        print_totals(terminal, summary);
        print_heading(terminal,
                      "More: --detail, --view VIEW, --rank R, --focus REGION, --format html");
    }
}
