/* For a terminal, and as Markdown. The two say the same, in different styles. */
#include "studies/compare/output.h"

#include "document/terminal.h"
#include "support/units.h"

#include <string.h>

enum {
    MOST_ITEMS = 5,   /* of a list within a line, unless all rows are wanted */
    TERMS_PER_ROW = 3 /* a rebuild alone changes several terms, so they get more room */
};

struct writer {
    const struct comparison *comparison;
    struct terminal terminal;
    bool is_markdown;
    size_t top;
};

/* ---- The two styles ---- */

/* In Markdown, a user's text is a code span: only there is it safe from links and mentions too. */
static char *quoted(const struct writer *writer, const char *raw)
{
    if (!writer->is_markdown)
        return text_copy(raw);
    AUTO_FREE char *text = text_printable(raw, ESCAPE_LINE_BREAKS);
    struct buffer backticks = {0};
    do
        buffer_add_char(&backticks, '`');
    while (strstr(text, backticks.bytes));
    AUTO_FREE char *fence = buffer_take(&backticks);
    const char *padding = fence[1] || !*text ? " " : "";
    return text_format("%s%s%s%s%s", fence, padding, text, padding, fence);
}

/* `blank` stands for an empty item. */
static char *listed(const struct writer *writer, const strings_t *items, const char *blank)
{
    size_t shown = writer->top == SIZE_MAX ? items->count : LESSER(items->count, MOST_ITEMS);
    struct buffer list = {0};
    for (size_t i = 0; i < shown; i++) {
        AUTO_FREE char *item = quoted(writer, items->items[i]);
        buffer_printf(&list, "%s%s", i ? ", " : "", *items->items[i] ? item : blank);
    }
    if (shown < items->count)
        buffer_printf(&list, " and %zu more", items->count - shown);
    if (!shown)
        buffer_add(&list, "(none)");
    return buffer_take(&list);
}

enum block {
    HEADING,
    PARAGRAPH,
    ITEM
};

/* Frees the text. */
static void put(const struct writer *writer, enum block block, char *text)
{
    static const char *const markdown[] = {"\n#### ", "\n", "- "};
    if (writer->is_markdown)
        fprintf(writer->terminal.out, "%s%s\n", markdown[block], text);
    else if (block == HEADING)
        print_heading(&writer->terminal, "%s", text);
    else
        print_paragraph(&writer->terminal, block == ITEM ? 2 : 0, "%s", text);
    free(text);
}

static void put_table(const struct writer *writer, struct text_table *table)
{
    if (!writer->is_markdown) {
        table_print(table, &writer->terminal);
        return;
    }
    FILE *out = writer->terminal.out;
    FOR_EACH (row, table->rows) {
        fputs("\n|", out);
        FOR_EACH (cell, *row) {
            for (const char *c = *cell; *c; c++)
                fprintf(out, *c == '|' ? "\\%c" : "%c", *c);
            fputc('|', out);
        }
        for (size_t c = 0; row == table->rows.items && c < row->count; c++)
            fprintf(out, "%s---%s|", c ? "" : "\n|", c < table->text_columns ? "" : ":");
        strings_free(row);
    }
    fputc('\n', out);
    ARRAY_FREE(table->rows);
}

static void put_rest(const struct writer *writer, size_t count, size_t shown)
{
    if (count > shown)
        put(writer, writer->is_markdown ? PARAGRAPH : ITEM,
            text_format("... and %zu more; --top all shows them.", count - shown));
}

/* ---- The parts ---- */

static void put_runs(const struct writer *writer)
{
    const struct comparison_request *request = writer->comparison->request;
    for (enum side side = BASE; side < SIDES; side++) {
        strings_t names = {0};
        for (size_t run = 0; run < request->runs.count; run++)
            if (side_of(request, run) == side)
                strings_add(&names, request->runs.items[run].name);
        AUTO_FREE char *list = listed(writer, &names, "");
        put(writer, PARAGRAPH,
            text_format("%s, %s: %s", side == BASE ? "Base" : "New",
                        plural_text((int64_t)names.count, "run").text, list));
        strings_free(&names);
    }
    if (request->focus) {
        AUTO_FREE char *focus = quoted(writer, request->focus);
        put(writer, PARAGRAPH, text_format("Focus: %s", focus));
    }
    FOR_EACH (caveat, writer->comparison->caveats) {
        AUTO_FREE char *run = quoted(writer, caveat->run);
        AUTO_FREE char *detail = caveat->detail ? quoted(writer, caveat->detail) : NULL;
        put(writer, PARAGRAPH,
            detail ? text_format("Warning: %s %s: %s.", run, caveat->text, detail)
                   : text_format("Warning: %s %s.", run, caveat->text));
    }
}

static void add_row(const struct writer *writer, struct text_table *table,
                    const struct change *change)
{
    AUTO_FREE char *name = quoted(writer, change->name);
    double share = relative_change(change);
    AUTO_FREE char *percent = isnan(share) ? text_copy("-") : text_format("%+.1f%%", 100 * share);
    AUTO_FREE char *p = isnan(change->trial.adjusted) ? text_copy("-")
                        : change->trial.adjusted < 0.001
                            ? text_copy("<0.001")
                            : text_format("%.3f", change->trial.adjusted);
    const char *unit = change->figure ? change->figure->unit : IN_SECONDS;
    table_row(table);
    TABLE_CELLS(table, name, value_text(unit, change->mean[BASE]).text,
                value_text(unit, change->mean[NEXT]).text, percent);
    if (writer->comparison->knows_noise)
        TABLE_CELLS(table, share_text(change->trial.noise, !isnan(change->trial.noise)).text, p);
    if (change->figure)
        table_cell(table, verdict_of(change));
    if (change->fails)
        table_cell(table, writer->is_markdown ? "**fails**" : "fails");
    else if (change->excuse)
        table_cell(table, excuse_names[change->excuse]);
}

static void start_table(const struct writer *writer, struct text_table *table, const char *title,
                        const char *subject)
{
    put(writer, HEADING, text_copy(title));
    table_row(table);
    TABLE_CELLS(table, subject, "Base", "New", "Change");
    if (writer->comparison->knows_noise)
        TABLE_CELLS(table, "Noise", "p");
}

static void put_figures(const struct writer *writer)
{
    if (!writer->comparison->figures.count)
        return;
    struct text_table table = {.text_columns = 1};
    start_table(writer, &table, "Figures", "Figure");
    table_cell(&table, "Verdict");
    if (!isnan(writer->comparison->request->limit))
        table_cell(&table, "Gate");
    FOR_EACH (change, writer->comparison->figures)
        add_row(writer, &table, change);
    struct writer with_whole_keys = *writer;
    with_whole_keys.terminal.keeps_names_whole = true;
    put_table(&with_whole_keys, &table);
}

static void put_changes(const struct writer *writer, enum verdict verdict, const char *title)
{
    const struct comparison *comparison = writer->comparison;
    struct text_table table = {.text_columns = 1};
    size_t count = 0, shown = 0;
    FOR_EACH (change, comparison->regions) {
        if (change->verdict != verdict)
            continue;
        if (!count++) {
            start_table(writer, &table, title, "Region (own time)");
            if (verdict == VERDICT_SLOWER && !isnan(comparison->request->limit))
                table_cell(&table, "Gate");
        }
        if (shown < writer->top) {
            add_row(writer, &table, change);
            shown++;
        }
    }
    if (count)
        put_table(writer, &table);
    put_rest(writer, count, shown);
}

/* NULL if the region stands where it stood. */
static char *structure_text(const struct writer *writer, const struct change *change)
{
    AUTO_FREE char *name = quoted(writer, change->name);
    AUTO_FREE char *before = listed(writer, &change->callers[BASE], "the top level");
    AUTO_FREE char *after = listed(writer, &change->callers[NEXT], "the top level");
    if (change->verdict == VERDICT_ADDED)
        return text_format("Added: %s (%s), under %s", name, seconds_text(change->mean[NEXT]).text,
                           after);
    if (change->verdict == VERDICT_REMOVED)
        return text_format("Removed: %s (%s), under %s", name,
                           seconds_text(change->mean[BASE]).text, before);
    return change->has_moved ? text_format("Moved: %s, from %s to %s", name, before, after) : NULL;
}

static void put_structure(const struct writer *writer)
{
    size_t count = 0;
    FOR_EACH (change, writer->comparison->regions) {
        AUTO_FREE char *text = structure_text(writer, change);
        if (text && !count++)
            put(writer, HEADING, text_copy("Added, removed and moved"));
        if (text && count <= writer->top)
            put(writer, ITEM, text_copy(text));
    }
    FOR_EACH (change, writer->comparison->regions) {
        if (!change->absorbed.count || change->verdict > VERDICT_UNCLEAR)
            continue;
        AUTO_FREE char *name = quoted(writer, change->name);
        AUTO_FREE char *absorbed = listed(writer, &change->absorbed, "");
        if (++count <= writer->top)
            put(writer, ITEM, text_format("The time of %s includes that of %s", name, absorbed));
    }
    put_rest(writer, count, writer->top);
}

static void put_differences(const struct writer *writer)
{
    size_t count = writer->comparison->differences.count;
    size_t shown = LESSER(count, LESSER(writer->top, count) * TERMS_PER_ROW);
    put(writer, HEADING,
        text_copy(count ? "What differs in the records" : "Nothing differs in the records"));
    for (size_t i = 0; i < shown; i++) {
        const struct difference *difference = &writer->comparison->differences.items[i];
        AUTO_FREE char *term = quoted(writer, difference->term);
        AUTO_FREE char *before = listed(writer, &difference->values[BASE], "(empty)");
        AUTO_FREE char *after = listed(writer, &difference->values[NEXT], "(empty)");
        put(writer, ITEM, text_format("%s: %s -> %s", term, before, after));
    }
    put_rest(writer, count, shown);
}

static void put_comparison(const struct writer *writer)
{
    const struct comparison *comparison = writer->comparison;
    put_runs(writer);
    put(writer, HEADING, headline_text(comparison));
    char *gate = gate_text(comparison);
    if (gate)
        put(writer, PARAGRAPH, gate);
    put(writer, PARAGRAPH, method_text(comparison));
    put_figures(writer);
    bool has_changes = false;
    FOR_EACH (change, comparison->regions)
        has_changes |= change->verdict == VERDICT_SLOWER || change->verdict == VERDICT_FASTER;
    if (comparison->has_regions && !has_changes)
        put(writer, HEADING, text_copy("No region is clearly slower or faster"));
    put_changes(writer, VERDICT_SLOWER, "Slower");
    put_changes(writer, VERDICT_FASTER, "Faster");
    put_changes(writer, VERDICT_UNCLEAR, "Unclear: it may be noise, and more runs would tell");
    put_structure(writer);
    put_differences(writer);
}

void print_comparison_text(FILE *out, const struct comparison *comparison, size_t top)
{
    struct writer writer = {comparison, terminal_of(out), false, top};
    writer.terminal.keeps_names_whole = top == SIZE_MAX;
    put_comparison(&writer);
}

void print_comparison_markdown(FILE *out, const struct comparison *comparison, size_t top)
{
    fputs("### Performance\n", out);
    put_comparison(&(struct writer){comparison, {.out = out}, true, top});
}
