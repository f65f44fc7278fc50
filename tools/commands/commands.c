#include "commands/commands.h"

#include "metadata/secrets.h"
#include "support/settings.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    HELP = 'h',
    FIRST_LONG_OPTION = 256
};

static bool is_switch(const struct command_option *option)
{
    return text_equal(option->argument, "on|off");
}

static bool may_lack_value(const struct command_option *option)
{
    return is_switch(option) || (option->argument && text_starts_with(option->argument, "[="));
}

static void print_help(const struct command *command)
{
    printf("usage: perigee %s [OPTION...] %s\n\n%s.\n\n", command->name, command->operands,
           command->summary);
    for (const struct command_option *option = command->options; option->name; option++) {
        AUTO_FREE char *letter =
            option->letter ? text_format("-%c, ", option->letter) : text_copy("");
        AUTO_FREE char *form =
            text_format(is_switch(option)        ? "%s--%s[=%s]"
                        : may_lack_value(option) ? "%s--%s%s"
                                                 : "%s--%s %s",
                        letter, option->name, option->argument ? option->argument : "");
        printf("  %-24s%s%s\n", form, strlen(form) < 24 ? "" : "\n                          ",
               option->help);
    }
    printf("  %-24s%s\n", "-h, --help", "show this");
}

int usage_error(const struct arguments *arguments, const char *pattern, ...)
{
    va_list values;
    va_start(values, pattern);
    AUTO_FREE char *text = text_vformat(pattern, values);
    va_end(values);
    AUTO_FREE char *masked = mask_urls(text);
    say("%s; see perigee %s --help", masked, arguments->command->name);
    return EXIT_USAGE;
}

int failure(const struct error *error)
{
    /* A database's URL may have been given in the place of a run. */
    AUTO_FREE char *masked = mask_urls(error->text);
    say("%s", masked);
    return EXIT_FAILURE;
}

static bool is_allowed(const struct command_option *option, const char *value)
{
    if (!option->argument || is_switch(option) || !strchr(option->argument, '|'))
        return true;
    strings_t choices = text_split(option->argument, "|");
    bool is_one = strings_contain(&choices, value);
    strings_free(&choices);
    return is_one;
}

static const struct command_option *find_option(const struct command *command, int code)
{
    if (code >= FIRST_LONG_OPTION)
        return &command->options[code - FIRST_LONG_OPTION];
    const struct command_option *option = command->options;
    while (option->letter != code)
        option++;
    return option;
}

/* Returns an exit status, or -1 to go on. */
static int parse(struct arguments *arguments, int count, char **words, const char *letters,
                 const struct option *names)
{
    const struct command *command = arguments->command;
    opterr = 0;
    for (int code; (code = getopt_long(count, words, letters, names, NULL)) != -1;) {
        if (code == HELP) {
            print_help(command);
            return EXIT_SUCCESS;
        }
        if (code == ':')
            return usage_error(arguments, "%s needs a value", words[optind - 1]);
        if (code == '?' && optopt > 0 && optopt < FIRST_LONG_OPTION)
            return usage_error(arguments, "-%c is not an option", optopt);
        if (code == '?')
            return usage_error(arguments, "%s is not an option", words[optind - 1]);
        const struct command_option *option = find_option(command, code);
        if (!is_allowed(option, optarg))
            return usage_error(arguments, "--%s takes %s, not '%s'", option->name, option->argument,
                               optarg);
        *ARRAY_ADD(arguments->options) = (struct given_option){option, optarg ? optarg : "on"};
    }

    for (int i = optind; i <= count; i++)
        *ARRAY_ADD(arguments->operands) = words[i];
    arguments->operands.count--;
    if (arguments->operands.count < command->least_operands)
        return usage_error(arguments, "%s needs %s", command->name, command->operands);
    if (arguments->operands.count > command->most_operands)
        return usage_error(arguments, "'%s' is one argument too many", words[count - 1]);
    return -1;
}

int command_main(const struct command *command, char **words)
{
    ARRAY(struct option) names = {0};
    struct buffer letters = {0};
    buffer_add(&letters, command->runs_a_program ? "+:h" : ":h");
    for (const struct command_option *option = command->options; option->name; option++) {
        int need = may_lack_value(option) ? optional_argument : option->argument != NULL;
        int code = FIRST_LONG_OPTION + (int)names.count;
        *ARRAY_ADD(names) = (struct option){option->name, need, NULL, code};
        if (option->letter)
            buffer_printf(&letters, "%c%s", option->letter, option->argument ? ":" : "");
    }
    *ARRAY_ADD(names) = (struct option){"help", no_argument, NULL, HELP};
    ARRAY_ADD(names);

    ARRAY(char *) line = {0};
    *ARRAY_ADD(line) = "perigee";
    do
        *ARRAY_ADD(line) = *words;
    while (*words++);

    struct arguments arguments = {.command = command};
    int status = parse(&arguments, (int)line.count - 1, line.items, letters.bytes, names.items);
    if (status < 0)
        status = command->main(&arguments);
    ARRAY_FREE(arguments.options);
    ARRAY_FREE(arguments.operands);
    ARRAY_FREE(line);
    ARRAY_FREE(names);
    free(letters.bytes);
    return status;
}

const char *option_value(const struct arguments *arguments, const char *name, const char *fallback)
{
    FOR_EACH (given, arguments->options)
        if (text_equal(given->option->name, name))
            fallback = given->value;
    return fallback;
}

bool option_is_set(const struct arguments *arguments, const char *name)
{
    return option_value(arguments, name, NULL) != NULL;
}

const char *operand(const struct arguments *arguments, size_t position)
{
    return position < arguments->operands.count ? arguments->operands.items[position] : NULL;
}

bool read_integer_option(const struct arguments *arguments, const char *name, int least,
                         int64_t *value)
{
    const char *text = option_value(arguments, name, NULL);
    if (text && !(parse_signed(text, value) && *value >= least))
        return !usage_error(arguments, "--%s takes a whole number from %d up, not '%s'", name,
                            least, text);
    return true;
}

void use_database_option(const struct arguments *arguments)
{
    const char *location = option_value(arguments, "db", NULL);
    if (location)
        setenv(VARIABLE_DB, location, true);
}

bool read_top_option(const struct arguments *arguments, size_t *top)
{
    const char *text = option_value(arguments, "top", NULL);
    uint64_t value = SIZE_MAX;
    if (text && !text_equal(text, "all") && !(parse_unsigned(text, &value) && value > 0))
        return !usage_error(arguments, "--top takes a positive number or all, not '%s'", text);
    *top = text ? value : *top;
    return true;
}

bool read_share_option(const struct arguments *arguments, const char *name, const char *fallback,
                       double *share)
{
    const char *text = option_value(arguments, name, fallback);
    *share = NAN;
    if (text_equal(text, "on"))
        text = fallback;
    if (!text)
        return !option_is_set(arguments, name) ||
               !usage_error(arguments, "--%s takes a share such as 5%%", name);
    bool is_percent = text_ends_with(text, "%");
    AUTO_FREE char *number = text_copy_bytes(text, strlen(text) - is_percent);
    if (!parse_number(number, share) || !isfinite(*share) || *share < 0 ||
        (!is_percent && *share >= 1))
        return !usage_error(arguments, "--%s takes a share such as 5%% or 0.05, not '%s'", name,
                            text);
    *share /= is_percent ? 100 : 1;
    return true;
}
