#include "studies/listing.h"

#include "document/record_text.h"
#include "document/sink.h"
#include "support/units.h"

#include <math.h>
#include <string.h>

static struct cell known_text(const char *text)
{
    return *text ? TEXT_CELL(text) : NO_CELL;
}

static bool print_rows(FILE *out, const stored_runs_t *runs, bool is_json, struct error *error)
{
    (void)error;
    struct sink sink = sink_open(out, is_json);
    sink_table(&sink, "runs",
               text_split("id application experiment name start revision machine status ranks "
                          "whole_s has_profiles",
                          " "));
    FOR_EACH (run, *runs)
        sink_row(&sink, (struct cell[]){COUNT_CELL(run->id), TEXT_CELL(run->application),
                                        TEXT_CELL(run->experiment), TEXT_CELL(run->name),
                                        known_text(run->start), known_text(run->revision),
                                        known_text(run->machine), known_text(run->status),
                                        run->ranks ? COUNT_CELL(run->ranks) : NO_CELL,
                                        NUMBER_CELL(run->whole), COUNT_CELL(run->has_profiles)});
    sink_close(&sink, false);
    return true;
}

static int compare_filing(const void *left, const void *right)
{
    const struct stored_run *a = left, *b = right;
    int order = strcmp(a->application, b->application);
    order = order ? order : strcmp(a->experiment, b->experiment);
    order = order ? order : strcmp(a->start, b->start);
    return order ? order : ORDER_OF(a->id, b->id);
}

static void add_run_row(struct text_table *table, const struct stored_run *run)
{
    AUTO_FREE char *id = stored_name(run->id);
    AUTO_FREE char *start = text_format("%.16s", *run->start ? run->start : "-");
    AUTO_FREE char *revision = text_format("%.8s", *run->revision ? run->revision : "-");
    char *joint = strchr(start, 'T');
    if (joint)
        *joint = ' ';
    const char *remark = !run->has_profiles                     ? "record only"
                         : text_equal(run->status, "completed") ? ""
                                                                : run->status;
    table_row(table);
    TABLE_CELLS(table, id, run->name, start, revision,
                run->ranks ? number_text((double)run->ranks).text : "-",
                value_text(IN_SECONDS, run->whole).text, remark);
}

/* A table for each experiment of each application. */
static void print_tables(FILE *out, const stored_runs_t *runs)
{
    const struct terminal terminal = terminal_of(out);
    stored_runs_t sorted = {0};
    FOR_EACH (run, *runs)
        *ARRAY_ADD(sorted) = *run;
    ARRAY_SORT(sorted, compare_filing);
    for (size_t first = 0, end = 0; first < sorted.count; first = end) {
        const struct stored_run *head = &sorted.items[first];
        struct text_table table = {.text_columns = 2};
        table_row(&table);
        TABLE_CELLS(&table, "run", "name", "start (UTC)", "revision", "ranks", "time", "");
        while (end < sorted.count && text_equal(sorted.items[end].application, head->application) &&
               text_equal(sorted.items[end].experiment, head->experiment))
            add_run_row(&table, &sorted.items[end++]);
        print_heading(&terminal, "%s / %s: %s", head->application, head->experiment,
                      plural_text((int64_t)(end - first), "run").text);
        table_print(&table, &terminal);
    }
    ARRAY_FREE(sorted);
}

bool print_stored_runs(FILE *out, const stored_runs_t *runs, const char *format, size_t top,
                       struct error *error)
{
    stored_runs_t shown = *runs;
    if (shown.count > top)
        shown = (stored_runs_t){.items = runs->items + runs->count - top, .count = top};
    if (text_is_one_of(format, "csv json"))
        return print_rows(out, &shown, text_equal(format, "json"), error);
    if (text_equal(format, "text")) {
        print_tables(out, &shown);
        return true;
    }
    FOR_EACH (run, shown) {
        AUTO_FREE char *name = stored_name(run->id);
        fprintf(out, "%s\n", name);
    }
    return true;
}

/* ---- One run ---- */

static void print_figures(const struct terminal *terminal, const struct digest *digest)
{
    struct text_table table = {.text_columns = 1, .has_no_headings = true};
    table_row(&table);
    TABLE_CELLS(&table, "ranks",
                value_text(AS_COUNT, digest->ranks ? (double)digest->ranks : NAN).text);
    FOR_EACH (figure, digest->figures.all) {
        table_row(&table);
        const bool lacks_cost =
            isnan(figure->value) && text_starts_with(figure->key, FINDING_PREFIX);
        TABLE_CELLS(&table, figure->key,
                    lacks_cost ? "no cost of its own"
                               : value_text(figure->unit, figure->value).text);
    }
    table_print(&table, terminal);
}

static int compare_longest_first(const void *left, const void *right)
{
    const struct digest_region *a = left, *b = right;
    int order = ORDER_OF(b->of.exclusive, a->of.exclusive);
    return order ? order : strcmp(a->name, b->name);
}

void print_stored_run(const struct terminal *terminal, struct digest *digest, size_t top)
{
    print_paragraph(terminal, 0, "The stored run %s", digest->name);
    if (!digest->ranks_read) {
        AUTO_FREE char *note = record_alone_text(&digest->record);
        print_paragraph(terminal, 2, "It has no profiles: %s", note);
    }
    print_figures(terminal, digest);
    if (digest->regions.count) {
        const size_t shown = LESSER(top, digest->regions.count);
        struct text_table table = {.text_columns = 1};
        ARRAY_SORT(digest->regions, compare_longest_first);
        print_heading(terminal, "Regions, on the mean rank: %zu of %zu", shown,
                      digest->regions.count);
        table_row(&table);
        TABLE_CELLS(&table, "region", "calls", "exclusive", "inclusive");
        for (size_t i = 0; i < shown; i++) {
            const struct digest_region *region = &digest->regions.items[i];
            table_row(&table);
            TABLE_CELLS(&table, region->name, count_text(region->of.calls).text,
                        seconds_text(region->of.exclusive).text,
                        seconds_text(region->of.inclusive).text);
        }
        table_print(&table, terminal);
    }
    print_record(terminal, &digest->record, top == SIZE_MAX);
}
