#include "commands/commands.h"

static int dashboard_main(const struct arguments *arguments)
{
    return usage_error(arguments, "this command is not written yet");
}

static const struct command_option options[] = {{0}};

const struct command dashboard_command = {
    .name = "dashboard",
    .summary = "Not written yet",
    .operands = "",
    .options = options,
    .main = dashboard_main,
};
