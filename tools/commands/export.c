#include "commands/commands.h"

#include "export/record_exports.h"
#include "export/tables.h"
#include "system/output.h"

static bool export_tables(struct run *run, FILE *out, bool is_json, const char *table,
                          struct error *error)
{
    /* A record without its profiles still has one table. */
    if (!text_equal(table, "metadata")) {
        run_visit(run, NULL, NULL);
        if (!run_has_ranks(run, error))
            return false;
    }
    struct sink sink;
    if (!sink_open(&sink, out, is_json, error))
        return false;
    strings_t names = text_split(table ? table : is_json ? TABLE_NAMES : "regions", "|");
    FOR_EACH (name, names)
        export_table(run, *name, &sink);
    strings_free(&names);
    sink_close(&sink, run_is_partial(run));
    return true;
}

static bool export_record(struct run *run, FILE *out, const char *format, struct error *error)
{
    struct buffer xml = {0};
    bool is_made = (text_equal(format, "peri") ? record_to_peri : record_to_tau_metadata)(
        run_record(run), &xml, error);
    if (is_made)
        fputs(xml.bytes, out);
    free(xml.bytes);
    return is_made;
}

static int export_main(const struct arguments *arguments)
{
    const char *format = option_value(arguments, "format", "csv"),
               *table = option_value(arguments, "table", NULL);
    bool has_tables = text_is_one_of(format, "csv json");
    if (table && !has_tables)
        return usage_error(arguments, "--table is for csv and json");

    struct run run;
    struct error error;
    struct output output;
    if (!run_open(operand(arguments, 0), &run, &error))
        return failure(&error);
    bool is_done = (run_record(&run)->terms.count || run_has_ranks(&run, &error)) &&
                   output_open(&output, option_value(arguments, "output", NULL), &error);
    if (is_done) {
        is_done = has_tables ? export_tables(&run, output.stream, text_equal(format, "json"), table,
                                             &error)
                             : export_record(&run, output.stream, format, &error);
        is_done = output_close(&output, is_done, &error);
    }
    run_say_problems(&run);
    run_close(&run);
    return is_done ? EXIT_SUCCESS : failure(&error);
}

static const struct command_option options[] = {
    {"format", 0, "csv|json|peri|tau-metadata", "tables, or the record as XML (default: csv)"},
    {"table", 0, TABLE_NAMES, "(default: regions in CSV, all in JSON)"},
    {"output", 'o', "FILE", "write there, not to standard output"},
    {0},
};

const struct command export_command = {
    .name = "export",
    .summary = "Write a run's numbers or its record for another program",
    .operands = "[RUN]",
    .most_operands = 1,
    .options = options,
    .main = export_main,
};
