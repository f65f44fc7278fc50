#include "commands/commands.h"

#include "format/record_xml.h"
#include "import/term_files.h"
#include "model/edit.h"
#include "render/record_text.h"

static bool gather_terms(const struct arguments *arguments, terms_t *terms, int *status)
{
    FOR_EACH (given, arguments->options) {
        struct error error;
        terms_t more = {0};
        if (text_equal(given->option->name, "set") &&
            !terms_add_assignment(&more, given->value, &error))
            *status = usage_error(arguments, "--set: %s", error.text);
        if (text_equal(given->option->name, "merge") && !terms_import(given->value, &more, &error))
            *status = failure(&error);
        FOR_EACH (term, more)
            terms_add_copy(terms, term);
        terms_free(&more);
        if (*status)
            return false;
    }
    return true;
}

static bool add_terms(const struct run *run, const terms_t *terms, struct error *error)
{
    if (run->scratch.path)
        return fail(error,
                    "%s is a stored run; to set its terms: perigee db add %s --set KEY=VALUE",
                    run->name, run->name);
    return run_add_terms(run->path, terms, error);
}

static bool check(const struct run *run, struct error *error)
{
    AUTO_FREE char *path = record_path(run->path);
    if (!file_exists(path))
        return fail(error, "%s is missing; if the job has ended, perigee recover will write it",
                    path);
    if (!record_validate(path, error))
        return false;
    AUTO_FREE char *printable =
        text_printable(run->scratch.path ? run->name : path, ESCAPE_LINE_BREAKS);
    printf("%s is valid\n", printable);
    return true;
}

static bool show(struct run *run, bool is_whole, struct error *error)
{
    struct terminal terminal = terminal_of(stdout);
    struct record *record = run_record(run);
    run_say_problems(run);
    if (record->terms.count == 0)
        return run_has_ranks(run, error);
    print_paragraph(&terminal, 0, "The record of %s%s", run->name,
                    record->is_complete ? "" : ", which is not complete yet");
    print_record(&terminal, record, is_whole);
    return true;
}

static int print_reference(bool is_schema)
{
    AUTO_FREE char *schema = is_schema ? record_schema() : NULL;
    if (schema)
        fputs(schema, stdout);
    else if (!is_schema)
        print_dictionary(stdout);
    return schema || !is_schema ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int metadata_main(const struct arguments *arguments)
{
    use_database_option(arguments);
    if (option_is_set(arguments, "schema") || option_is_set(arguments, "dictionary"))
        return print_reference(option_is_set(arguments, "schema"));

    int status = EXIT_SUCCESS;
    terms_t terms = {0};
    struct run run;
    struct error error;
    if (gather_terms(arguments, &terms, &status)) {
        bool is_done = run_open(operand(arguments, 0), &run, &error);
        if (is_done) {
            bool wants_check = option_is_set(arguments, "check");
            is_done =
                (!terms.count || add_terms(&run, &terms, &error)) &&
                (!wants_check || check(&run, &error)) &&
                (terms.count || wants_check || show(&run, option_is_set(arguments, "all"), &error));
            run_close(&run);
        }
        status = is_done ? EXIT_SUCCESS : failure(&error);
    }
    terms_free(&terms);
    return status;
}

static const struct command_option options[] = {
    {"set", 0, "KEY=VALUE", "set a term; a key outside the dictionary becomes custom.KEY"},
    {"merge", 0, "FILE", "set the terms in key=value lines, TAU metadata XML or PERI XML"},
    {"check", 0, NULL, "validate run.xml against the schema"},
    {"all", 0, NULL, "show long lists and values in full"},
    {"schema", 0, NULL, "print the XML schema"},
    {"dictionary", 0, NULL, "print the terms that a record can hold"},
    DB_OPTION,
    {0},
};

const struct command metadata_command = {
    .name = "metadata",
    .summary = "Show, check or add to the record of a run",
    .operands = "[RUN]",
    .most_operands = 1,
    .options = options,
    .main = metadata_main,
};
