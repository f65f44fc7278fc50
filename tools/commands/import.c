#include "commands/commands.h"

static int import_main(const struct arguments *arguments)
{
    return usage_error(arguments, "this command is not written yet");
}

static const struct command_option options[] = {{0}};

const struct command import_command = {
    .name = "import",
    .summary = "Not written yet",
    .operands = "",
    .options = options,
    .main = import_main,
};
