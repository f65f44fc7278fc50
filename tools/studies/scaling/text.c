#include "studies/scaling/views.h"

#include "document/terminal.h"

#include <string.h>

#define NOT_MEASURED "not measured"

enum {
    BAR_CELLS = 40,
    /* For deciding how many sizes fit side by side */
    LABEL_CELLS = 29,
    COLUMN_CELLS = 9
};

static PRINTF_LIKE(2, 3) void add_cell(struct text_table *table, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    AUTO_FREE char *text = text_vformat(pattern, arguments);
    va_end(arguments);
    table_cell(table, text);
}

static const char *size_heading(const struct study *study)
{
    return text_equal(study->unit, "rank") ? "ranks" : "ranks x threads";
}

static void print_speed_up(const struct terminal *terminal, const struct study *study)
{
    const bool has_repeats = study->runs->used.count > study->sizes.count;
    struct text_table table = {.text_columns = 1};
    print_heading(terminal, "%s", study->kind == SCALING_WEAK ? "Scaled speed-up" : "Speed-up");
    table_row(&table);
    TABLE_CELLS(&table, size_heading(study), "time", "speed-up", "ideal", "of ideal");
    if (has_repeats)
        TABLE_CELLS(&table, "runs", "least", "most");
    FOR_EACH (size, study->sizes) {
        table_row(&table);
        TABLE_CELLS(&table, size_label(study, size).text, seconds_text(size->elapsed.mean).text);
        add_cell(&table, "%.2f", size->speed_up);
        TABLE_CELLS(&table, number_text(size->ideal_speed_up).text,
                    share_text(size->speed_up, size->ideal_speed_up).text);
        if (has_repeats)
            TABLE_CELLS(&table, count_text((double)size->elapsed.count).text,
                        seconds_text(size->elapsed.min).text, seconds_text(size->elapsed.max).text);
    }
    table_print(&table, terminal);
}

static void print_factor_columns(const struct terminal *terminal, const struct study *study,
                                 size_t first, size_t end)
{
    struct text_table table = {.text_columns = 1};
    table_row(&table);
    table_cell(&table, size_heading(study));
    for (size_t i = first; i < end; i++)
        add_cell(&table, "%s ", size_label(study, &study->sizes.items[i]).text);
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++) {
        if (!study_has_factor(study, factor))
            continue;
        table_row(&table);
        add_cell(&table, "%*s%s", 2 * factor_rows[factor].depth, "", factor_rows[factor].label);
        for (size_t i = first; i < end; i++) {
            const double value = study->sizes.items[i].factors[factor];
            if (isfinite(value))
                add_cell(&table, "%.2f%c", value, is_low_efficiency(value) ? '*' : ' ');
            else
                table_cell(&table, NOT_MEASURED);
        }
    }
    table_print(&table, terminal);
}

static void print_factors(const struct terminal *terminal, const struct study *study)
{
    const size_t columns = GREATER(EXCESS(terminal->width, LABEL_CELLS) / COLUMN_CELLS + 1, 2);
    print_heading(terminal, "Efficiencies, by the POP model (* is below %.1f)",
                  ACCEPTABLE_EFFICIENCY);
    for (size_t first = 0; first < study->sizes.count; first += columns) {
        if (first)
            fputc('\n', terminal->out);
        print_factor_columns(terminal, study, first, LESSER(first + columns, study->sizes.count));
    }
}

static void print_breakdown(const struct terminal *terminal, const struct study *study)
{
    static const char *const blocks[PART_COUNT] = {"█", "▓", "▒", "░"};
    static const char *const plain[PART_COUNT] = {"#", "+", "~", "."};
    const char *const *marks = terminal->has_blocks ? blocks : plain;
    const double cells = (double)LESSER(BAR_CELLS, terminal->width / 3);
    print_heading(terminal, "Where the time goes");
    struct text_table table = {.text_columns = 2};
    struct buffer key = {0};
    table_row(&table);
    TABLE_CELLS(&table, size_heading(study), "");
    for (enum part part = 0; part < PART_COUNT; part++) {
        table_cell(&table, marks[part]);
        buffer_printf(&key, "%s%s %s", part ? "  " : "", marks[part], part_rows[part].label);
    }
    FOR_EACH (size, study->sizes) {
        table_row(&table);
        table_cell(&table, size_label(study, size).text);
        if (isnan(size->parts[PART_IDEAL])) {
            table_cell(&table, NOT_MEASURED);
            continue;
        }
        struct buffer bar = {0};
        double filled = 0;
        long drawn = 0;
        for (enum part part = 0; part < PART_COUNT; part++)
            for (filled += size->parts[part] / size->elapsed.mean; drawn < lround(filled * cells);
                 drawn++)
                buffer_add(&bar, marks[part]);
        AUTO_FREE char *picture = buffer_take(&bar);
        table_cell(&table, picture);
        for (enum part part = 0; part < PART_COUNT; part++)
            table_cell(&table, share_text(size->parts[part], size->elapsed.mean).text);
    }
    table_print(&table, terminal);
    AUTO_FREE char *legend = buffer_take(&key);
    print_paragraph(terminal, 2, "%s", legend);
}

static void print_figure(const struct terminal *terminal, const struct study *study,
                         const struct run_figure *figure)
{
    const double base = mean_figure(study->sizes.items, figure->key);
    struct text_table table = {.text_columns = 1};
    print_heading(terminal, "%s", figure->key);
    table_row(&table);
    TABLE_CELLS(&table, size_heading(study), "mean", "of the smallest");
    FOR_EACH (size, study->sizes) {
        const double value = mean_figure(size, figure->key);
        table_row(&table);
        TABLE_CELLS(&table, size_label(study, size).text, value_text(figure->unit, value).text,
                    isnan(value) ? "-" : share_text(value, base).text);
    }
    table_print(&table, terminal);
}

static void print_rest(const struct terminal *terminal, size_t count, size_t top)
{
    if (count > top)
        print_paragraph(terminal, 2, "and %zu more; --top all shows them", count - top);
}

static void print_stopping(const struct terminal *terminal, const struct study *study, size_t top)
{
    const struct study_size *largest = largest_size(study);
    size_t count = 0;
    struct text_table table = {.text_columns = 1};
    FOR_EACH (region, study->regions) {
        if (!region->stops_at || count++ >= top)
            continue;
        if (count == 1) {
            table_row(&table);
            TABLE_CELLS(&table, "region", "from");
            add_cell(&table, "on %s", size_label(study, study->sizes.items).text);
            add_cell(&table, "on %s", size_label(study, largest).text);
            TABLE_CELLS(&table, "lost", "of the time");
        }
        table_row(&table);
        TABLE_CELLS(&table, region->name, size_label(study, region->stops_at).text,
                    seconds_text(region->seconds[0]).text,
                    seconds_text(region->seconds[study->sizes.count - 1]).text,
                    seconds_text(region->lost).text,
                    share_text(region->lost, largest->elapsed.mean).text);
    }
    print_heading(terminal, "Regions that stop scaling%s", count ? "" : ": none that matters");
    if (count)
        table_print(&table, terminal);
    print_rest(terminal, count, top);
}

struct model_row {
    const char *name;
    const struct model *model;
    double measured, predicted; /* at the largest size, and at the one asked for or else 0 */
};

static struct model_row model_row(const struct study *study, const char *name,
                                  const struct model *model, double measured)
{
    const double size = (double)study->request.predicted;
    return (struct model_row){name, model, measured, size ? model_at(model, size) : 0};
}

static int compare_model_rows(const void *left, const void *right)
{
    const struct model_row *a = left, *b = right;
    int order = ORDER_OF(fmax(b->measured, b->predicted), fmax(a->measured, a->predicted));
    return order ? order : strcmp(a->name, b->name);
}

static void add_model_row(struct text_table *table, const struct study *study, struct model_row row)
{
    AUTO_FREE char *formula = model_text(row.model);
    table_row(table);
    TABLE_CELLS(table, row.name, formula);
    add_cell(table, "%s%c", share_text(row.model->error, 1).text,
             is_poor_fit(row.model) ? '*' : ' ');
    table_cell(table, seconds_text(row.measured).text);
    if (study->request.predicted)
        add_cell(table, "~%s", seconds_text(row.predicted).text);
}

static void print_models(const struct terminal *terminal, const struct study *study, size_t top)
{
    const struct study_size *largest = largest_size(study);
    ARRAY(struct model_row) rows = {0};
    FOR_EACH (region, study->regions)
        *ARRAY_ADD(rows) =
            model_row(study, region->name, &region->model, region->seconds[study->sizes.count - 1]);
    ARRAY_SORT(rows, compare_model_rows);

    print_heading(terminal, "Fitted models: seconds on p %ss", study->unit);
    struct text_table table = {.text_columns = 2};
    table_row(&table);
    TABLE_CELLS(&table, "region", "model", "error ");
    add_cell(&table, "on %s", size_label(study, largest).text);
    if (study->request.predicted)
        table_cell(&table, "predicted");
    add_model_row(&table, study,
                  model_row(study, "(the whole)", &study->model, largest->elapsed.mean));
    for (size_t i = 0; i < LESSER(rows.count, top); i++)
        add_model_row(&table, study, rows.items[i]);
    table_print(&table, terminal);
    print_rest(terminal, rows.count, top);
    print_paragraph(terminal, 2,
                    "The error is that of predicting each size from the others; * is a poor fit.");
    ARRAY_FREE(rows);
}

void print_study_text(FILE *out, const struct study *study, size_t top)
{
    struct terminal terminal = terminal_of(out);
    terminal.keeps_names_whole = top == SIZE_MAX;
    const char *application = study_application(study), *focus = study->request.focus;
    AUTO_FREE char *headline = study_headline(study);
    AUTO_FREE char *prediction = study_prediction(study);
    print_paragraph(&terminal, 0, "%s%s%s scaling%s, %zu runs%s%s", application ? application : "",
                    application ? ": " : "", scaling_kind_names[study->kind],
                    study->guess ? " (a guess)" : "", study->runs->used.count,
                    focus ? ", only in " : "", focus ? focus : "");
    FOR_EACH (warning, study->runs->warnings)
        print_item(&terminal, "Warning: ", "%s", *warning);
    print_heading(&terminal, "%s", headline);
    if (study->guess)
        print_item(&terminal, "", "%s", study->guess);
    print_speed_up(&terminal, study);
    print_factors(&terminal, study);
    print_breakdown(&terminal, study);
    FOR_EACH (figure, study->runs->choice.figures.all)
        print_figure(&terminal, study, figure);
    print_stopping(&terminal, study, top);
    print_models(&terminal, study, top);
    if (prediction) {
        print_heading(&terminal, "Prediction");
        print_item(&terminal, "  ", "%s", prediction);
    }
    if (study->notes.count)
        print_heading(&terminal, "Notes");
    FOR_EACH (note, study->notes)
        print_paragraph(&terminal, 2, "%s", *note);
}
