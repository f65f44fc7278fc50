#include "commands/commands.h"

#include "model/anonymise.h"

static int anonymise_main(const struct arguments *arguments)
{
    const char *target = option_value(arguments, "output", "");
    if (!*target)
        return usage_error(arguments, "anonymise needs -o, for the copy");
    struct run run;
    struct error error;
    use_database_option(arguments);
    if (!run_open(operand(arguments, 0), &run, &error))
        return failure(&error);
    bool is_done = run_anonymise(&run, target, &error);
    run_say_problems(&run);
    run_close(&run);
    return is_done ? EXIT_SUCCESS : failure(&error);
}

static const struct command_option options[] = {
    {"output", 'o', "COPY", "the directory to create"},
    DB_OPTION,
    {0},
};

const struct command anonymise_command = {
    .name = "anonymise",
    .summary = "Copy a run without its user, hosts, paths and job identity",
    .operands = "RUN -o COPY",
    .least_operands = 1,
    .most_operands = 1,
    .options = options,
    .main = anonymise_main,
};
