#include "commands/commands.h"

static int scaling_main(const struct arguments *arguments)
{
    return usage_error(arguments, "this command is not written yet");
}

static const struct command_option options[] = {{0}};

const struct command scaling_command = {
    .name = "scaling",
    .summary = "Not written yet",
    .operands = "",
    .options = options,
    .main = scaling_main,
};
