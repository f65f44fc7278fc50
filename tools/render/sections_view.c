/* The topics' sections, as text. */
#include "render/text_report.h"

#include "support/units.h"
#include "topics/section.h"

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

static void print_table(const struct terminal *terminal, const struct section_table *source,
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

void print_section(const struct terminal *terminal, const struct overview *overview,
                   enum topic_number topic, size_t top)
{
    struct section section = section_of(overview, topic);
    if (!section.tables.count)
        print_heading(terminal, "%s", topics[topic]->title);
    FOR_EACH (table, section.tables)
        print_table(terminal, table, top);
    FOR_EACH (note, section.notes)
        print_paragraph(terminal, 2, "%s", *note);
    section_free(&section);
}

void print_brief_sections(const struct terminal *terminal, const struct overview *overview,
                          size_t top)
{
    bool has_any = false;
    for (enum topic_number topic = 0; topic < TOPIC_COUNT; topic++) {
        struct section section = section_of(overview, topic);
        FOR_EACH (table, section.tables) {
            if (table->is_in_brief && !has_any)
                print_table(terminal, table, top);
            else if (table->is_in_brief)
                print_paragraph(terminal, 2, "--view %s has: %s", topics[topic]->name,
                                table->title);
            has_any |= table->is_in_brief;
        }
        section_free(&section);
    }
}
