#include "document/section.h"

#include "support/units.h"

struct section_table *section_table(struct section *section, const char *noun,
                                    const struct section_column *columns, size_t count, char *title)
{
    struct section_table *table = ARRAY_ADD(section->tables);
    *table = (struct section_table){
        .title = title, .noun = noun, .columns = columns, .column_count = count};
    return table;
}

void add_text_cell(struct section_table *table, const char *text)
{
    ARRAY_ADD(table->cells)->text = text_copy(text);
}

void add_number_cells(struct section_table *table, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ARRAY_ADD(table->cells)->number = numbers[i];
}

void add_section_note(struct section *section, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    *ARRAY_ADD(section->notes) = text_vformat(pattern, arguments);
    va_end(arguments);
}

void section_free(struct section *section)
{
    FOR_EACH (table, section->tables) {
        FOR_EACH (cell, table->cells)
            free(cell->text);
        ARRAY_FREE(table->cells);
        free(table->title);
    }
    ARRAY_FREE(section->tables);
    strings_free(&section->notes);
}

/* ---- As text ---- */

static struct figure figure_of(enum unit unit, double number)
{
    if (isnan(number))
        return (struct figure){"-"};
    switch (unit) {
    case UNIT_SECONDS:
        return seconds_text(number);
    case UNIT_BYTES:
        return bytes_text(number);
    case UNIT_COUNT:
        return count_text(number);
    case UNIT_SHARE:
        return share_text(number, 1);
    default:
        return number_text(number);
    }
}

void print_section_table(const struct terminal *terminal, const struct section_table *source,
                         size_t top)
{
    const size_t width = source->column_count, rows = source->cells.count / width;
    struct text_table table = {.wraps = source->has_call_sites};
    bool has_gaps = false;
    table_row(&table);
    for (size_t c = 0; c < width; c++) {
        table.text_columns += source->columns[c].unit == UNIT_TEXT;
        table_cell(&table, source->columns[c].name);
    }
    for (size_t i = 0; i < LESSER(rows, top) * width; i++) {
        const struct section_cell *cell = &source->cells.items[i];
        if (i % width == 0)
            table_row(&table);
        table_cell(&table, cell->text
                               ? cell->text
                               : figure_of(source->columns[i % width].unit, cell->number).text);
        has_gaps |= isnan(cell->number);
    }
    print_heading(terminal, "%s", source->title);
    table_print(&table, terminal);
    if (has_gaps)
        print_paragraph(terminal, 2, "- is not measured");
    print_cut(terminal, EXCESS(rows, top), source->noun);
}

void print_section(const struct terminal *terminal, const char *title,
                   const struct section *section, size_t top)
{
    if (!section->tables.count)
        print_heading(terminal, "%s", title);
    FOR_EACH (table, section->tables)
        print_section_table(terminal, table, top);
    FOR_EACH (note, section->notes)
        print_paragraph(terminal, 2, "%s", *note);
}

/* ---- As JSON ---- */

static json_t *table_json(const struct section_table *table)
{
    static const char *const units[] = {"text", "s", "bytes", "count", "share", "number"};
    json_t *columns = json_array(), *rows = json_array(), *row = NULL;
    for (size_t c = 0; c < table->column_count; c++)
        json_array_append_new(columns, json_pack("{ss ss}", "name", table->columns[c].name, "unit",
                                                 units[table->columns[c].unit]));
    FOR_EACH (cell, table->cells) {
        if (!row || json_array_size(row) == table->column_count)
            json_array_append_new(rows, row = json_array());
        json_array_append_new(row, cell->text ? json_text(cell->text) : json_measure(cell->number));
    }
    return json_pack("{so so so}", "title", json_text(table->title), "columns", columns, "rows",
                     rows);
}

json_t *section_json(const char *id, const char *title, const struct section *section)
{
    json_t *tables = json_array();
    FOR_EACH (table, section->tables)
        json_array_append_new(tables, table_json(table));
    return json_pack("{ss ss so so}", "id", id, "title", title, "notes",
                     texts_json(&section->notes), "tables", tables);
}
