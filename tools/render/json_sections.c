/* The topics' sections in the JSON report. */
#include "render/json_views.h"

#include "topics/section.h"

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

json_t *sections_json(const struct overview *overview)
{
    json_t *sections = json_array();
    for (enum topic_number topic = 0; topic < TOPIC_COUNT; topic++) {
        struct section section = section_of(overview, topic);
        json_t *tables = json_array();
        FOR_EACH (table, section.tables)
            json_array_append_new(tables, table_json(table));
        json_array_append_new(sections, json_pack("{ss ss so so}", "id", topics[topic]->name,
                                                  "title", topics[topic]->title, "notes",
                                                  texts_json(&section.notes), "tables", tables));
        section_free(&section);
    }
    return sections;
}
