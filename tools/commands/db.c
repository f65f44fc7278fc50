#include "commands/commands.h"

static int db_main(const struct arguments *arguments)
{
    return usage_error(arguments, "this command is not written yet");
}

static const struct command_option options[] = {{0}};

const struct command db_command = {
    .name = "db",
    .summary = "Not written yet",
    .operands = "",
    .options = options,
    .main = db_main,
};
