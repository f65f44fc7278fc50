#include "document/sink.h"

#include "document/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A spreadsheet runs a cell that starts like a formula, unless it is just a number. */
static bool looks_like_formula(const char *text)
{
    text += strspn(text, "\t\r\n ");
    double number;
    return *text && strchr("=@+-", *text) && !(parse_number(text, &number) && isfinite(number));
}

static void write_csv_text(FILE *out, const char *raw)
{
    AUTO_FREE char *text = text_printable(raw, KEEP_LINE_BREAKS);
    bool is_quoted = strpbrk(text, ",\"\r\n") != NULL;
    fprintf(out, "%s%s", is_quoted ? "\"" : "", looks_like_formula(text) ? "'" : "");
    for (const char *c = text; *c; c++) {
        if (*c == '"')
            fputc_unlocked('"', out);
        fputc_unlocked(*c, out);
    }
    if (is_quoted)
        fputc('"', out);
}

static void write_csv_number(FILE *out, double number)
{
    struct buffer digits = {0};
    buffer_add_number(&digits, number);
    fputs(digits.bytes, out);
    free(digits.bytes);
}

static void write_csv_row(const struct sink *sink, const struct cell *cells)
{
    for (size_t i = 0; i < sink->columns.count; i++) {
        if (cells[i].type == CELL_TEXT)
            write_csv_text(sink->out, cells[i].text);
        else if (cells[i].type == CELL_COUNT)
            fprintf(sink->out, "%" PRIu64, cells[i].count);
        else if (cells[i].type == CELL_SECONDS)
            fprintf(sink->out, "%.9f", cells[i].seconds);
        else if (cells[i].type == CELL_NUMBER && isfinite(cells[i].number))
            write_csv_number(sink->out, cells[i].number);
        fputs(i + 1 < sink->columns.count ? "," : "\r\n", sink->out);
    }
}

static json_t *cell_json(const struct cell *cell)
{
    switch (cell->type) {
    case CELL_TEXT:
        return json_text(cell->text);
    case CELL_COUNT:
        return cell->count <= INT64_MAX ? json_integer((json_int_t)cell->count)
                                        : json_real((double)cell->count);
    case CELL_SECONDS:
        return json_measure(cell->seconds);
    case CELL_NUMBER:
        return json_measure(cell->number);
    default:
        return json_null();
    }
}

/* Row by row, since a whole table may not fit in memory. */
static void write_json_row(const struct sink *sink, const struct cell *cells)
{
    json_t *row = json_object();
    size_t style = JSON_STYLE;
    for (size_t i = 0; i < sink->columns.count; i++) {
        AUTO_FREE char *name = text_printable(sink->columns.items[i], KEEP_LINE_BREAKS);
        if (json_object_set_new(row, name, cell_json(&cells[i])))
            out_of_memory();
        if (cells[i].type == CELL_NUMBER)
            style = JSON_REAL_PRECISION(17);
    }
    fputs(sink->row_count ? ",\n  " : "\n  ", sink->out);
    json_dumpf(row, sink->out, style);
    json_decref(row);
}

struct sink sink_open(FILE *out, bool is_json)
{
    if (is_json)
        fputs("{\"version\": 1", out);
    return (struct sink){.out = out, .is_json = is_json};
}

struct sink sink_continue(FILE *out)
{
    return (struct sink){.out = out, .is_json = true, .table_count = 1};
}

void sink_table(struct sink *sink, const char *name, strings_t columns)
{
    strings_free(&sink->columns);
    sink->columns = columns;
    sink->row_count = 0;
    if (sink->is_json)
        fprintf(sink->out, "%s,\n \"%s\": [", sink->table_count ? "]" : "", name);
    for (size_t i = 0; !sink->is_json && i < columns.count; i++) {
        write_csv_text(sink->out, columns.items[i]);
        fputs(i + 1 < columns.count ? "," : "\r\n", sink->out);
    }
    sink->table_count++;
}

void sink_row(struct sink *sink, const struct cell *cells)
{
    (sink->is_json ? write_json_row : write_csv_row)(sink, cells);
    sink->row_count++;
}

void sink_close(struct sink *sink, bool is_partial)
{
    if (sink->is_json)
        fprintf(sink->out, "%s,\n \"partial\": %s}\n", sink->table_count ? "]" : "",
                is_partial ? "true" : "false");
    strings_free(&sink->columns);
}
