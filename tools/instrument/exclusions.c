#include "instrument/exclusions.h"

#include "config.h"
#include "support/function_symbols.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef DEMANGLE_HEADER
#include DEMANGLE_HEADER
#endif

/* One argument may not be longer than 128 KiB. */
#define LONGEST_LIST 60000

/* GCC writes these in names where the demangler writes something else. */
static const char gccs_own_words[] = "long unsigned int short {anonymous} <lambda> <unnamed>";

static char *demangle(const char *symbol, char *buffer, size_t *size, int *status)
{
    (void)symbol, (void)buffer, (void)size, (void)status;
#ifdef DEMANGLE_HEADER
    return cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI);
#else
    return NULL;
#endif
}

/* The real compilation will say whatever there is to say. */
static bool succeeds_quietly(char *const *command)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        posix_spawn_file_actions_addopen(&actions, descriptor, "/dev/null", O_RDWR, 0);
    pid_t child;
    int status = -1;
    if (posix_spawnp(&child, command[0], &actions, NULL, command, environ) == 0)
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    return status == 0;
}

/* Flags that would leave more files than the object, or an object without symbols. */
static bool is_unfit_for_trial(const char *flag)
{
    return text_is_one_of(flag, "--coverage -ftest-coverage -gsplit-dwarf -fstack-usage") ||
           text_starts_with(flag, "-save-temps") || text_starts_with(flag, "-fdump-") ||
           text_starts_with(flag, "-flto");
}

static bool compile_trial(const char *compiler, const struct compilation *compilation,
                          const strings_t *more_flags, const char *source, const char *object)
{
    strings_t command = {0};
    strings_add(&command, compiler);
    FOR_EACH (flag, compilation->flags)
        if (!is_unfit_for_trial(*flag))
            strings_add(&command, *flag);
    FOR_EACH (flag, *more_flags)
        strings_add(&command, *flag);
    const char *const words[] = {"-g0", "-c", source, "-o", object};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        strings_add(&command, words[i]);
    ARRAY_ADD(command);
    bool is_done = succeeds_quietly(command.items);
    strings_free(&command);
    return is_done;
}

/* Both GCC and the demangler write a name like this the same way. */
static bool is_plain(const char *name)
{
    return *name && !strpbrk(name, "<>(){}[], ") && !strstr(name, "operator");
}

/* Adds each function's name to the entries, or all its names to the text of those that stay. */
static bool sort_functions(const struct filter *filter, const char *object, strings_t *entries,
                           struct buffer *staying)
{
    function_symbols_t symbols = function_symbols_read(object);
    bool knows_names = true;
    FOR_EACH (symbol, symbols) {
        strings_t names = {0};
        add_function_names(&names, symbol->name, demangle);
        bool is_mangled = text_starts_with(symbol->name, "_Z");
        const char *name = is_mangled ? names.items[names.count - 1] : symbol->name;
        knows_names &= !is_mangled || names.count > 1;
        if (filter_keeps_function(filter, &names))
            buffer_printf(staying, "\n%s", names.items[is_mangled && names.count > 1]);
        else if (is_plain(name))
            strings_add_once(entries, name);
        strings_free(&names);
    }
    function_symbols_free(&symbols);
    return knows_names;
}

char *gcc_exclusions(const struct filter *filter, const char *compiler,
                     const struct compilation *compilation, const strings_t *more_flags,
                     const char *folder)
{
    AUTO_FREE char *object = text_format("%s/trial.o", folder);
    strings_t entries = {0};
    struct buffer staying = {0}, list = {0};
    buffer_add(&staying, gccs_own_words);
    bool is_known = true;
    /* In Fortran, a symbol need not hold the name that GCC matches. */
    FOR_EACH (source, compilation->sources)
        is_known = is_known && !text_equal(language_of_file(*source), "Fortran") &&
                   compile_trial(compiler, compilation, more_flags, *source, object) &&
                   sort_functions(filter, object, &entries, &staying);
    unlink(object);
    FOR_EACH (entry, entries)
        if (is_known && !strstr(staying.bytes, *entry) && list.length < LONGEST_LIST)
            buffer_printf(&list, "%s%s", list.length ? "," : "", *entry);
    strings_free(&entries);
    free(staying.bytes);
    return list.bytes;
}
