/* The topics' tables, as CSV or JSON. */
#include "analysis/tables.h"
#include "formats/format.h"

static const struct export_option table_option = {
    .name = "table",
    .help = "the table (default: regions in CSV, all in JSON)",
    .choices = table_names,
};

static bool write_tables(struct run *run, const struct export_request *request, struct error *error)
{
    return export_tables(run, request->stream, request->format == &json_format,
                         export_value(request, &table_option), error);
}

const struct format csv_format = {
    .name = "csv",
    .write = write_tables,
    .options = {&table_option},
    .suffixes = ".csv",
};

const struct format json_format = {
    .name = "json",
    .write = write_tables,
    .options = {&table_option},
    .suffixes = ".json",
};
