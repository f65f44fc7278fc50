#include "commands/commands.h"

static int compare_main(const struct arguments *arguments)
{
    return usage_error(arguments, "this command is not written yet");
}

static const struct command_option options[] = {{0}};

const struct command compare_command = {
    .name = "compare",
    .summary = "Not written yet",
    .operands = "",
    .options = options,
    .main = compare_main,
};
