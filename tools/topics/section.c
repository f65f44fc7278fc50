#include "topics/section.h"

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

struct section section_of(const struct overview *overview, enum topic_number topic)
{
    struct section section = {0};
    if (topics[topic]->describe)
        topics[topic]->describe(overview->topics[topic], overview, &section);
    return section;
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
