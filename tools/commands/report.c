#include "commands/commands.h"

#include "render/json_report.h"
#include "render/text_report.h"
#include "system/output.h"

enum {
    SUMMARY_ROWS = 8,
    VIEW_ROWS = 25
};

static void print_text(FILE *out, const struct overview *overview, const char *view, size_t top)
{
    struct terminal terminal = terminal_of(out);
    const struct summary *summary = &overview->summary;
    bool is_summary = text_equal(view, "summary");
    terminal.keeps_names_whole = top == SIZE_MAX;
    print_background(&terminal, overview, top);
    print_time(&terminal, summary);
    if (is_summary || text_equal(view, "tree"))
        print_tree(&terminal, summary, top);
    if (is_summary || text_equal(view, "flat"))
        print_flat(&terminal, summary, top);
    if (is_summary || text_equal(view, "counters"))
        print_counters(&terminal, summary, is_summary && top != SIZE_MAX ? top / 2 + 1 : top);
    if (text_equal(view, "counters") && summary->counters.count == 0)
        print_heading(&terminal,
                      "Counters: not measured; perigee run --counters would measure them");
    if (text_equal(view, "mpi"))
        print_mpi(&terminal, overview, top);
}

static int report_main(const struct arguments *arguments)
{
    const char *view = option_value(arguments, "view", "summary");
    size_t top = text_equal(view, "summary") ? SUMMARY_ROWS : VIEW_ROWS;
    if (!read_top_option(arguments, &top))
        return EXIT_USAGE;

    struct run run;
    struct error error;
    struct output output;
    if (!run_open(operand(arguments, 0), &run, &error))
        return failure(&error);
    struct overview overview = overview_of(&run, text_equal(view, "mpi") ? top : 0);
    run_say_problems(&run);
    bool is_done = run_has_ranks(&run, &error) &&
                   output_open(&output, option_value(arguments, "output", NULL), &error);
    if (is_done) {
        if (text_equal(option_value(arguments, "format", "text"), "json"))
            is_done = print_json_report(output.stream, &overview, &error);
        else
            print_text(output.stream, &overview, view, top);
        is_done = output_close(&output, is_done, &error);
    }
    overview_free(&overview);
    run_close(&run);
    return is_done ? EXIT_SUCCESS : failure(&error);
}

static const struct command_option options[] = {
    {"view", 0, "summary|tree|flat|mpi|counters", "what to show (default: summary)"},
    {"top", 0, "N", "rows in each table, or all"},
    {"format", 0, "text|json", "JSON has every region, uncut (default: text)"},
    {"output", 'o', "FILE", "write there, not to standard output"},
    {0},
};

const struct command report_command = {
    .name = "report",
    .summary = "Explain a run, finished or not; the newest one here if none is named",
    .operands = "[RUN]",
    .most_operands = 1,
    .options = options,
    .main = report_main,
};
