#include "commands/commands.h"

#include "commands/values.h"
#include "studies/compare/output.h"
#include "system/output.h"

static void divide_runs(const struct arguments *arguments, strings_t names[SIDES])
{
    size_t divide = SIZE_MAX;
    FOR_EACH (given, arguments->options) {
        if (text_equal(given->option->name, "to")) {
            divide = LESSER(divide, given->operands_before);
            strings_add(&names[NEXT], given->value);
        }
    }
    for (size_t i = 0; i < arguments->operands.count; i++)
        strings_add(&names[i < divide ? BASE : NEXT], operand(arguments, i));
}

static bool is_same_run(const struct digest *a, const struct digest *b)
{
    const char *id = terms_value(&a->record.terms, "run.id");
    return text_equal(a->name, b->name) ||
           (id && text_equal(id, terms_value(&b->record.terms, "run.id")) && a->whole == b->whole);
}

static bool read_side(struct comparison_request *request, const strings_t *names,
                      struct error *error)
{
    size_t first = request->runs.count;
    FOR_EACH (name, *names) {
        struct digest *run = ARRAY_ADD(request->runs);
        if (!digest_read(*name, request->focus, WITHOUT_TRACE, run, error))
            return false;
        for (const struct digest *other = request->runs.items + first; other < run; other++)
            if (is_same_run(other, run))
                return fail(error, "%s and %s are the same run, which would hide the noise",
                            other->name, run->name);
    }
    return true;
}

/* A gate that cannot judge must not pass. */
static bool check_gate(const struct comparison *comparison, struct error *error)
{
    FOR_EACH (caveat, comparison->caveats)
        if (caveat->bars_gate && !isnan(comparison->request->limit))
            return fail(error, "--fail-above cannot judge these runs: %s %s", caveat->run,
                        caveat->text);
    return true;
}

static bool write_comparison(const struct arguments *arguments, const struct comparison *comparison,
                             size_t top, struct error *error)
{
    const char *format = option_value(arguments, "format");
    struct output output;
    if (!output_open(&output, option_value(arguments, "output"), error))
        return false;
    bool is_done = true;
    if (text_equal(format, "text"))
        print_comparison_text(output.stream, comparison, top);
    else if (text_equal(format, "markdown"))
        print_comparison_markdown(output.stream, comparison, top);
    else
        is_done =
            print_comparison_json(output.stream, comparison, text_equal(format, "html"), error);
    return output_close(&output, is_done, error);
}

static int compare_runs(const struct arguments *arguments, const struct comparison_request *request,
                        size_t top)
{
    struct error error;
    struct comparison comparison = comparison_of(request);
    int status = comparison.fails ? EXIT_REGRESSION : EXIT_SUCCESS;
    if (!check_gate(&comparison, &error) || !write_comparison(arguments, &comparison, top, &error))
        status = failure(&error);
    if (status == EXIT_REGRESSION && option_is_set(arguments, "output")) {
        AUTO_FREE char *reason = gate_text(&comparison);
        say("%s", reason);
    }
    comparison_free(&comparison);
    return status;
}

static int compare_main(const struct arguments *arguments)
{
    struct comparison_request request = {.focus = option_value(arguments, "focus"), .limit = NAN};
    size_t top = 0;
    if (!read_top_option(arguments, &top) ||
        !read_share_option(arguments, "fail-above", &request.limit) ||
        !read_share_option(arguments, "ignore-below", &request.negligible) ||
        !check_output_file(arguments))
        return EXIT_USAGE;
    use_database_option(arguments);

    strings_t names[SIDES] = {0};
    divide_runs(arguments, names);
    request.base_count = names[BASE].count;
    struct error error;
    int status;
    if (!names[BASE].count || !names[NEXT].count)
        status = usage_error(arguments, "compare needs runs before --to, and runs after it");
    else if (read_side(&request, &names[BASE], &error) && read_side(&request, &names[NEXT], &error))
        status = compare_runs(arguments, &request, top);
    else
        status = failure(&error);
    FOR_EACH (run, request.runs)
        digest_free(run);
    ARRAY_FREE(request.runs);
    strings_free(&names[BASE]);
    strings_free(&names[NEXT]);
    return status;
}

static const struct command_option options[] = {
    {"to", 0, "NEW...", NULL, "the runs to judge; those before it are the base"},
    {"fail-above", 0, "SHARE", NULL, "exit with 3 if the run or a region is slower by more"},
    {"ignore-below", 0, "SHARE", "0.1%", "judge no region with less of the run"},
    {"focus", 0, "REGION", NULL, "compare only the calls of this region"},
    {"top", 0, "N", "10", "rows in each table, or all"},
    {"format", 0, "text|json|markdown|html", "text", "Markdown suits a pull request"},
    OUTPUT_OPTION,
    DB_OPTION,
    {0},
};

const struct command compare_command = {
    .name = "compare",
    .summary = "Show what got slower or faster, and what differs in the records",
    .operands = "BASE... --to NEW...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options = options,
    .main = compare_main,
};
