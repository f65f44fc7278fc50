#include "commands/commands.h"

#include "audit/audit.h"
#include "commands/values.h"
#include "document/page.h"
#include "render/filter_file.h"
#include "render/json_details.h"
#include "render/json_report.h"
#include "render/mining_views.h"
#include "render/page_report.h"
#include "render/text_report.h"
#include "system/output.h"

#include <string.h>
#include <unistd.h>

enum {
    AUDIT_ROWS = 5,
    SUMMARY_ROWS = 8,
    VIEW_ROWS = 25
};

static void print_summary(const struct terminal *terminal, const struct overview *overview,
                          size_t top)
{
    print_tree(terminal, &overview->summary, top);
    print_flat(terminal, &overview->summary, top);
    print_counters(terminal, &overview->summary, top == SIZE_MAX ? top : top / 2 + 1);
}

static void print_tree_view(const struct terminal *terminal, const struct overview *overview,
                            size_t top)
{
    print_tree(terminal, &overview->summary, top);
}

static void print_flat_view(const struct terminal *terminal, const struct overview *overview,
                            size_t top)
{
    print_flat(terminal, &overview->summary, top);
}

static void print_counter_view(const struct terminal *terminal, const struct overview *overview,
                               size_t top)
{
    print_counters(terminal, &overview->summary, top);
    if (overview->summary.counters.count == 0)
        print_heading(terminal,
                      "Counters: not measured; perigee run --counters would measure them");
}

#define X(name)                                                                  \
    static void print_##name##_view(const struct terminal *terminal,             \
                                    const struct overview *overview, size_t top) \
    {                                                                            \
        print_section(terminal, overview, TOPIC_##name, top);                    \
    }
TOPICS(X)
#undef X

/* Its name, how it is printed, what it needs gathered, and the rows of its tables. */
#define VIEWS(FIRST, NEXT)                                                     \
    FIRST("audit", print_audit, AUDIT_PARTS, AUDIT_ROWS)                       \
    NEXT("summary", print_summary, 0, SUMMARY_ROWS)                            \
    NEXT("tree", print_tree_view, 0, VIEW_ROWS)                                \
    NEXT("flat", print_flat_view, 0, VIEW_ROWS)                                \
    NEXT("mpi", print_mpi, WITH_TRAFFIC, VIEW_ROWS)                            \
    NEXT("counters", print_counter_view, 0, VIEW_ROWS)                         \
    NEXT("openmp", print_openmp_view, WITH_TOPICS | WITH_RANKS, VIEW_ROWS)     \
    NEXT("samples", print_samples_view, WITH_TOPICS | WITH_RANKS, VIEW_ROWS)   \
    NEXT("files", print_files_view, WITH_TOPICS | WITH_RANKS, VIEW_ROWS)       \
    NEXT("memory", print_memory_view, WITH_TOPICS | WITH_RANKS, VIEW_ROWS)     \
    NEXT("system", print_system_view, WITH_TOPICS | WITH_RANKS, VIEW_ROWS)     \
    NEXT("trace", print_trace_view, WITH_TOPICS | WITH_RANKS | WITH_TRACE, 10) \
    NEXT("callers", print_callers, WITH_CALLERS, SUMMARY_ROWS)                 \
    NEXT("groups", print_groups, WITH_GROUPS, VIEW_ROWS)                       \
    NEXT("phases", print_phases, WITH_PHASES, 10)                              \
    NEXT("events", print_events, WITH_EVENTS, VIEW_ROWS)                       \
    NEXT("snapshots", print_snapshots, WITH_STAGES, VIEW_ROWS)                 \
    NEXT("timeline", print_timeline, WITH_TIMELINE, VIEW_ROWS)                 \
    NEXT("clusters", print_clusters, WITH_RANKS, SUMMARY_ROWS)
#define VIEW_ROW(...) {__VA_ARGS__},
#define FIRST_CHOICE(name, ...) name
#define NEXT_CHOICE(name, ...) "|" name

static const struct view {
    const char *name;
    void (*print)(const struct terminal *terminal, const struct overview *overview, size_t top);
    unsigned parts;
    size_t top;
} views[] = {VIEWS(VIEW_ROW, VIEW_ROW)};

static const struct view *chosen_view(const struct arguments *arguments)
{
    const char *name = option_value(arguments, "view");
    if (!option_is_set(arguments, "view"))
        name = option_is_set(arguments, "region")  ? "callers"
               : option_is_set(arguments, "depth") ? "tree"
                                                   : name;
    const struct view *view = views;
    while (!text_equal(view->name, name))
        view++;
    return view;
}

static void print_text(FILE *out, const struct overview *overview, const struct view *view,
                       size_t top, bool is_top_chosen)
{
    struct terminal terminal = terminal_of(out);
    terminal.keeps_names_whole = top == SIZE_MAX;
    terminal.keeps_rows = is_top_chosen;
    print_background(&terminal, overview, top);
    print_scope(&terminal, overview, top);
    if (view->print != print_audit) {
        print_time(&terminal, &overview->summary);
        print_overhead(&terminal, overview, top);
    }
    view->print(&terminal, overview, top);
}

/* False after a usage error. */
static bool read_request(const struct arguments *arguments, const struct view *view, bool is_json,
                         size_t top, struct request *request)
{
    int64_t depth = INT64_MAX;
    *request = (struct request){
        .selection = {SELECT_ALL, SELECT_ALL, option_value(arguments, "snapshot"),
                      option_is_set(arguments, "compensate"), option_value(arguments, "focus")},
        .is_detailed = option_is_set(arguments, "detail"),
        .parts = is_json ? JSON_REPORT_PARTS : view->parts,
        .region = option_value(arguments, "region"),
        .most_pairs = is_json ? MATRIX_MOST_PAIRS : top,
        .most_cells = is_json || view->print == print_audit ? TIMELINE_MOST_CELLS : top};
    if (!read_integer_option(arguments, "rank", 0, &request->selection.rank) ||
        !read_integer_option(arguments, "thread", 0, &request->selection.thread) ||
        !read_integer_option(arguments, "depth", 1, &depth))
        return false;
    request->depth = (size_t)depth;
    if (request->region && !(request->parts & WITH_CALLERS))
        return !usage_error(arguments, "--region goes with --view callers");
    if (option_is_set(arguments, "depth") && !is_json &&
        !text_is_one_of(view->name, "summary tree"))
        return !usage_error(arguments, "--depth cuts the call tree, which --view %s does not show",
                            view->name);
    return true;
}

static int suggest_main(const struct arguments *arguments)
{
    double share = 0;
    if (!read_proper_share_option(arguments, "suggest-filter", &share))
        return EXIT_USAGE;
    FOR_EACH (other, arguments->options)
        if (!text_is_one_of(other->option->name, "suggest-filter output db"))
            return usage_error(arguments,
                               "--suggest-filter is for the whole run, and takes no --%s",
                               other->option->name);
    struct run run;
    struct error error;
    struct output output;
    struct suggestion suggestion;
    if (!run_open(operand(arguments, 0), &run, &error))
        return failure(&error);
    bool is_done = suggest_filter(&run, share, &suggestion, &error) &&
                   output_open(&output, option_value(arguments, "output"), &error);
    run_say_problems(&run);
    if (is_done) {
        bool is_seen = isatty(fileno(output.stream));
        print_filter_file(output.stream, &suggestion);
        is_done = output_close(&output, true, &error);
        AUTO_FREE char *prediction = prediction_text(&suggestion);
        if (is_done && !is_seen)
            say("%s", prediction);
    }
    suggestion_free(&suggestion);
    run_close(&run);
    return is_done ? EXIT_SUCCESS : failure(&error);
}

static int report_main(const struct arguments *arguments)
{
    use_database_option(arguments);
    if (option_is_set(arguments, "suggest-filter"))
        return suggest_main(arguments);
    const struct view *view = chosen_view(arguments);
    const char *format = option_value(arguments, "format");
    bool is_json = !text_equal(format, "text"); /* the page draws the JSON */
    size_t top = option_is_set(arguments, "detail") ? VIEW_ROWS : view->top;
    struct request request;
    if (!read_top_option(arguments, &top) ||
        !read_request(arguments, view, is_json, top, &request) || !check_output_file(arguments))
        return EXIT_USAGE;

    struct run run;
    struct error error;
    struct output output;
    if ((text_equal(format, "html") && !can_write_pages(&error)) ||
        !run_open(operand(arguments, 0), &run, &error))
        return failure(&error);
    struct overview overview = overview_of(&run, &request);
    run_say_problems(&run);
    bool is_done = overview_check(&overview, &error) &&
                   output_open(&output, option_value(arguments, "output"), &error);
    if (is_done) {
        if (text_equal(format, "html"))
            is_done = print_page_report(output.stream, &overview, &error);
        else if (is_json)
            is_done = print_json_report(output.stream, &overview, &error);
        else
            print_text(output.stream, &overview, view, top, option_is_set(arguments, "top"));
        is_done = output_close(&output, is_done, &error);
    }
    overview_free(&overview);
    run_close(&run);
    return is_done ? EXIT_SUCCESS : failure(&error);
}

static const struct command_option options[] = {
    {"view", 0, VIEWS(FIRST_CHOICE, NEXT_CHOICE), "audit", "what to show"},
    {"detail", 0, NULL, NULL, "show all findings and evidence, and longer tables"},
    {"focus", 0, "REGION", NULL, "judge and show only the calls of this region"},
    {"region", 0, "REGION", NULL, "show the callers and callees of this region"},
    {"depth", 0, "N", NULL, "fold the call tree below this depth"},
    {"rank", 0, "N", NULL, "show only this rank"},
    {"thread", 0, "N", NULL, "show only this thread of each rank; the first is 0"},
    {"snapshot", 0, "NAME", NULL, "show the run as it was then; NAME#2 is the second"},
    {"compensate", 0, NULL, NULL, "take Perigee's estimated overhead off the times"},
    {"suggest-filter", 0, "[=SHARE]", "2%", "write a filter for at most this overhead"},
    {"top", 0, "N", NULL, "rows in each table, or all"},
    {"format", 0, "text|json|html", "text", "JSON has every region; HTML is one page"},
    OUTPUT_OPTION,
    DB_OPTION,
    {0},
};

const struct command report_command = {
    .name = "report",
    .summary = "Explain a run, finished or not",
    .operands = "[RUN]",
    .most_operands = 1,
    .options = options,
    .main = report_main,
};
