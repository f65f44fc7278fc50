/* The audit as text: one screen by default, and every finding with all its evidence in detail. */
#include "report/report.h"

#include "analysis/audit.h"
#include "document/bars.h"
#include "support/units.h"
#include "topics/mpi/mpi.h"
#include "topics/regions/regions.h"

enum {
    BRIEF_FINDINGS = 2,
    BAR_WIDTH = 10,
    SCREEN_LINES = 45,
    SCREEN_COLUMNS = 80
};

/* How much is shown in full. What is not, is named. */
struct allowance {
    size_t findings, section_rows, flat_rows;
};

/* From the fullest to the barest. */
static const struct allowance allowances[] = {
    {2, 5, 5}, {2, 5, 4}, {2, 5, 3}, {2, 4, 3}, {2, 3, 3}, {1, 5, 5}, {1, 5, 4}, {1, 5, 3},
    {1, 4, 3}, {1, 3, 3}, {1, 3, 2}, {1, 2, 2}, {1, 5, 0}, {1, 3, 0}, {1, 1, 0},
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

static bool is_worth_showing(const struct audit *audit, const struct measure *measure)
{
    return audit->overview->ranks.nodes.count > 1 || !text_ends_with(measure->label, " nodes");
}

/* The screen has room for only two levels under the root, and the hybrid tree has three. */
static bool is_too_deep(const struct measure *measure)
{
    return measure->depth > 2;
}

static void name_deep_measures(const struct terminal *terminal, const struct audit *audit)
{
    struct buffer list = {0};
    const char *why_not = NULL;
    FOR_EACH (measure, audit->tree) {
        if (!is_too_deep(measure) || !is_worth_showing(audit, measure))
            continue;
        buffer_printf(&list, "%s%s", list.length ? ", " : "", measure->label);
        why_not = isnan(measure->value) ? measure->why_not : NULL;
    }
    if (why_not)
        buffer_printf(&list, " (not measured: %s)", why_not);
    if (list.length)
        print_paragraph(terminal, 2, "not shown: %s; see --detail", list.bytes);
    free(list.bytes);
}

static void print_efficiency(const struct terminal *terminal, const struct audit *audit,
                             bool is_detailed)
{
    print_heading(terminal, "Efficiency of the %s %s", seconds_text(audit->elapsed).text,
                  audit->window);
    struct text_table table = {.text_columns = 3, .has_no_headings = true};
    FOR_EACH (measure, audit->tree)
        if (is_detailed || (is_worth_showing(audit, measure) && !is_too_deep(measure)))
            add_measure(&table, terminal, measure);
    FOR_EACH (measure, audit->metrics)
        add_measure(&table, terminal, measure);
    table_print(&table, terminal);
    if (!is_detailed)
        name_deep_measures(terminal, audit);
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

static void print_findings(const struct terminal *terminal, const struct audit *audit, size_t most,
                           bool is_detailed)
{
    size_t shown = LESSER(audit->findings.count, most);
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

static void print_judgement(const struct terminal *terminal, const struct audit *audit,
                            size_t findings)
{
    const bool is_detailed = audit->overview->request.is_detailed;
    FOR_EACH (fact, audit->background)
        print_paragraph(terminal, 2, "%s: %s", fact->label, fact->text);
    print_efficiency(terminal, audit, is_detailed);
    print_findings(terminal, audit, findings, is_detailed);
}

/* The first table that belongs on the first screen, and where the others are. */
static void print_brief_sections(const struct terminal *terminal, const struct overview *overview,
                                 size_t top)
{
    bool has_any = false;
    for (enum topic_number topic = 0; topic < TOPIC_COUNT; topic++) {
        struct section section = section_of(overview, topic);
        FOR_EACH (table, section.tables) {
            if (table->is_in_brief && !has_any)
                print_section_table(terminal, table, top);
            else if (table->is_in_brief)
                print_paragraph(terminal, 2, "--view %s has: %s", topics[topic]->name,
                                table->title);
            has_any |= table->is_in_brief;
        }
        section_free(&section);
    }
}

static void print_detailed(const struct terminal *terminal, const struct audit *audit, size_t top)
{
    const struct overview *overview = audit->overview;
    const struct summary *summary = &overview->summary;
    print_judgement(terminal, audit, SIZE_MAX);
    print_time(terminal, summary);
    print_tree(terminal, overview, top);
    print_flat(terminal, overview, top);
    print_overhead(terminal, overview, top);
    print_counters(terminal, summary, top);
    print_mpi(terminal, overview, top);
    for (enum topic_number topic = 0; topic < TOPIC_COUNT; topic++)
        if (topics[topic]->describe)
            print_view(terminal, overview, topic, top);
}

static void print_brief(const struct terminal *terminal, const struct audit *audit,
                        const struct allowance *allowance, size_t top)
{
    const struct overview *overview = audit->overview;
    print_judgement(terminal, audit, allowance->findings);
    print_brief_sections(terminal, overview, allowance->section_rows);
    if (allowance->flat_rows)
        print_flat(terminal, overview, allowance->flat_rows);
    else if (overview->summary.flat.count)
        print_heading(terminal, "Flat profile: not shown; see --view flat");
    print_overhead(terminal, overview, top);
    print_totals(terminal, &overview->summary);
    print_heading(terminal, "More: --detail, --view VIEW, --rank R, --focus REGION, --format html");
}

/* By a trial of the whole report, at a fixed width so that every terminal gets the same rows. */
static bool fits_screen(const struct audit *audit, const struct allowance *allowance, size_t top)
{
    AUTO_FREE char *text = NULL;
    size_t length = 0, lines = 0;
    const struct terminal trial = {.out = open_memstream(&text, &length), .width = SCREEN_COLUMNS};
    if (!trial.out)
        return true;
    print_background(&trial, audit->overview, top);
    print_scope(&trial, audit->overview, top);
    print_brief(&trial, audit, allowance, top);
    fclose(trial.out);
    for (size_t i = 0; text && i < length; i++)
        lines += text[i] == '\n';
    return lines <= SCREEN_LINES;
}

static struct allowance allowance_of(const struct terminal *terminal, const struct audit *audit,
                                     size_t top)
{
    if (terminal->keeps_rows)
        return (struct allowance){BRIEF_FINDINGS, top, top};
    size_t i = 0;
    while (i + 1 < COUNT_OF(allowances) && !fits_screen(audit, &allowances[i], top))
        i++;
    return allowances[i];
}

void print_audit(const struct terminal *terminal, const struct overview *overview, size_t top)
{
    struct audit audit = audit_of(overview);
    if (overview->request.is_detailed) {
        print_detailed(terminal, &audit, top);
    } else {
        const struct allowance allowance = allowance_of(terminal, &audit, top);
        print_brief(terminal, &audit, &allowance, top);
    }
    audit_free(&audit);
}
