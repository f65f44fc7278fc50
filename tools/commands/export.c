#include "commands/commands.h"

#include "analysis/tables.h"
#include "commands/values.h"
#include "export/folded.h"
#include "export/record_exports.h"
#include "export/tau.h"
#include "export/trace_exports.h"
#include "system/output.h"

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

struct request {
    const char *format, *table, *metric, *output;
    rank_set_t ranks;
    bool is_by_phase;
};

static bool export_to_stream(struct run *run, FILE *out, const struct request *request,
                             struct error *error)
{
    if (text_is_one_of(request->format, "csv json"))
        return export_tables(run, out, text_equal(request->format, "json"), request->table, error);
    if (text_equal(request->format, "tau-xml"))
        return export_tau_xml(run, out, request->is_by_phase, error);
    if (text_equal(request->format, "folded"))
        return export_folded(run, out, request->metric, &request->ranks, error);
    return export_record(run, out, request->format, error);
}

static bool write_perfetto(struct traced_run *traces, const char *path, struct error *error)
{
    struct output output;
    if (!output_open(&output, path, error))
        return false;
    export_perfetto(traces, output.stream);
    return output_close(&output, true, error);
}

static bool export_traces(struct run *run, const struct request *request, struct error *error)
{
    struct traced_run traces;
    bool is_done =
        traced_run_open(run, &traces, error) &&
        (text_equal(request->format, "otf2") ? export_otf2(run, &traces, request->output, error)
                                             : write_perfetto(&traces, request->output, error));
    strings_t caveats = is_done ? traced_run_caveats(&traces) : (strings_t){0};
    FOR_EACH (caveat, caveats)
        say("%s", *caveat);
    strings_free(&caveats);
    traced_run_close(&traces);
    return is_done;
}

static bool export_run(struct run *run, const struct request *request, struct error *error)
{
    if (!run_record(run)->terms.count && !run_has_ranks(run, error))
        return false;
    if (text_is_one_of(request->format, "otf2 perfetto"))
        return export_traces(run, request, error);
    if (text_equal(request->format, "tau"))
        return export_tau_profiles(run, request->output, request->is_by_phase, error);
    struct output output;
    return output_open(&output, request->output, error) &&
           output_close(&output, export_to_stream(run, output.stream, request, error), error);
}

/* False after a usage error. */
static bool read_request(const struct arguments *arguments, struct request *request)
{
    static const struct {
        const char *option, *formats, *in_words;
    } limits[] = {
        {"table", "csv json", "csv and json"},
        {"by-phase", "tau tau-xml", "tau and tau-xml"},
        {"metric", "folded", "folded"},
        {"rank", "folded", "folded"},
    };
    *request = (struct request){.format = option_value(arguments, "format"),
                                .table = option_value(arguments, "table"),
                                .metric = option_value(arguments, "metric"),
                                .output = option_value(arguments, "output"),
                                .is_by_phase = option_is_set(arguments, "by-phase")};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (option_is_set(arguments, limits[i].option) &&
            !text_is_one_of(request->format, limits[i].formats))
            return !usage_error(arguments, "--%s is for %s", limits[i].option, limits[i].in_words);
    AUTO_FREE char *what = text_format("--format %s", request->format);
    if (text_is_one_of(request->format, "tau otf2") ? !check_output_folder(arguments, what)
                                                    : !check_output_file(arguments))
        return false;
    const char *ranks = option_value(arguments, "rank");
    return !ranks || rank_set_parse(ranks, &request->ranks) ||
           !wrong_value(arguments, "rank", "ascending ranks such as 0-3,8");
}

static int export_main(const struct arguments *arguments)
{
    use_database_option(arguments);
    struct request request;
    if (!read_request(arguments, &request))
        return EXIT_USAGE;

    struct run run;
    struct error error;
    bool is_done = run_open(operand(arguments, 0), &run, &error);
    if (is_done) {
        is_done = export_run(&run, &request, &error);
        run_say_problems(&run);
        run_close(&run);
    }
    ARRAY_FREE(request.ranks);
    return is_done ? EXIT_SUCCESS : failure(&error);
}

static struct command_option options[] = {
    {"format", 0, "csv|json|tau|tau-xml|folded|otf2|perfetto|peri|tau-metadata", "csv",
     "what to write"},
    {"table", 0, NULL, NULL, "csv, json: the table (default: regions in CSV, all in JSON)"},
    {"by-phase", 0, NULL, NULL, "tau, tau-xml: rows by phase, in place of call paths"},
    {"metric", 0, "NAME", "time",
     "folded: time, calls, samples, bytes_sent, bytes_received or a counter"},
    {"rank", 0, "LIST", NULL, "folded: only these ranks, such as 0-3,8"},
    {"output", 'o', "PATH", NULL, "write there, not to standard output; a folder for tau and otf2"},
    DB_OPTION,
    {0},
};

static void list_choices(void)
{
    options[1].argument = table_names();
}

const struct command export_command = {
    .name = "export",
    .summary = "Write a run's numbers, trace or record for another program",
    .operands = "[RUN]",
    .most_operands = 1,
    .options = options,
    .prepare = list_choices,
    .main = export_main,
};
