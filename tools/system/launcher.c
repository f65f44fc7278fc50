#include "system/launcher.h"

#include "support/error.h"
#include "support/files.h"
#include "support/launch.h"
#include "system/program.h"

#include <string.h>
#include <unistd.h>

#define LIST_PARAMETER "mca_base_env_list"
#define LIST_VARIABLE "OMPI_MCA_" LIST_PARAMETER

static bool only_runs_another(const char *program)
{
    return text_is_one_of(base_name(program), "env time timeout nice nohup stdbuf taskset numactl");
}

size_t launcher_position(char *const *command, size_t count)
{
    /* The first word that is some other program ends the search: the rest are its arguments. */
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *found = program_find(command[i]);
        if ((found || i == 0) && !only_runs_another(command[i]))
            return is_launcher(command[i]) ? i : count;
    }
    return count;
}

const char *launched_program(char *const *command, size_t count)
{
    /* The values of these may happen to be the names of programs. */
    static const char with_one_value[] =
        "-map-by -rank-by -bind-to -host -hosts -H -x -p -J -A -C -w -hostfile -machinefile -f "
        "-partition -job-name -launcher -launcher-exec -wdir";
    size_t launcher = launcher_position(command, count);
    for (size_t i = launcher + 1; i < count; i++) {
        const char *option = command[i] + text_starts_with(command[i], "--");
        AUTO_FREE char *found = option[0] == '-' ? NULL : program_find(command[i]);
        if (text_is_one_of(option, "-mca -gmca -omca -prtemca -pmixmca -env -genv"))
            i += 2;
        else if (text_is_one_of(option, with_one_value))
            i++;
        else if ((found || (option[0] != '-' && access(command[i], X_OK) == 0)) &&
                 !only_runs_another(command[i]))
            return application_name(command + i, count - i);
    }
    return application_name(command, count);
}

static void prepend(const char *variable, const char *entry)
{
    const char *old = getenv(variable);
    strings_t entries = text_split(old, ":");
    AUTO_FREE char *value = text_format("%s%s%s", entry, entries.count ? ":" : "", old ? old : "");
    if (!strings_contain(&entries, entry))
        setenv(variable, value, true);
    strings_free(&entries);
}

char *preload(const char *library)
{
    /* LD_PRELOAD cannot hold a blank, but the library path can. */
    const char *entry = library;
    if (strchr(library, ' ')) {
        entry = base_name(library);
        AUTO_FREE char *folder = text_copy_bytes(library, (size_t)(entry - library - 1));
        prepend("LD_LIBRARY_PATH", folder);
    }
    prepend("LD_PRELOAD", entry);
    return text_copy(entry);
}

/* ---- Forwarding ---- */

/* A value that the command gives LD_PRELOAD would replace ours. */
static char *keeping_preload(const char *word, const char *entry)
{
    static const char assignment[] = "LD_PRELOAD=";
    const char *found = strstr(word, assignment);
    if (!found || (found != word && !strchr(";,=", found[-1])))
        return text_copy(word);
    found += strlen(assignment);
    return text_format("%.*s%s:%s", (int)(found - word), word, entry, found);
}

/* An option's name, which may be written with one dash or two. */
static bool is_option(const char *word, const char *names)
{
    return text_is_one_of(word + text_starts_with(word, "--"), names);
}

/* MPICH's launcher takes a name and a value as two words. */
static char *word_keeping_preload(char *const *command, size_t i, const char *entry)
{
    bool is_value = i >= 2 && is_option(command[i - 2], "-env -genv") &&
                    text_equal(command[i - 1], "LD_PRELOAD");
    return is_value ? text_format("%s:%s", entry, command[i]) : keeping_preload(command[i], entry);
}

static char *real_program(const char *name)
{
    AUTO_FREE char *found = program_find(name);
    return found ? realpath(found, NULL) : NULL;
}

static bool is_hydra(const char *launcher)
{
    AUTO_FREE char *real = real_program(launcher);
    return real && text_equal(base_name(real), "mpiexec.hydra");
}

static bool is_open_mpi(const char *launcher)
{
    AUTO_FREE char *real = real_program(launcher);
    if (!real)
        return false;
    const char *name = base_name(real);
    AUTO_FREE char *sibling = text_format("%.*sompi_info", (int)(name - real), real);
    return text_is_one_of(name, "orterun prterun") ||
           (text_equal(name, "mpirun") && file_exists(sibling));
}

static strings_t variables_to_forward(const char *preload_entry)
{
    strings_t names = {0};
    strings_add(&names, "LD_PRELOAD");
    if (!strchr(preload_entry, '/'))
        strings_add(&names, "LD_LIBRARY_PATH");
    for (char **entry = environ; *entry; entry++)
        if (text_starts_with(*entry, "PERIGEE_") || text_starts_with(*entry, "TAU_") ||
            text_starts_with(*entry, "KOKKOS_"))
            *ARRAY_ADD(names) = text_copy_bytes(*entry, strcspn(*entry, "="));
    return names;
}

static char *list_in_file(const char *path)
{
    AUTO_FREE char *text = path ? file_text("%s", path) : NULL;
    strings_t lines = text_split(text, "\n");
    char *list = NULL;
    FOR_EACH (line, lines) {
        strings_t sides = text_split(*line, "=");
        if (!list && sides.count > 1 && text_equal(sides.items[0], LIST_PARAMETER))
            list = text_trim(text_copy(strchr(*line, '=') + 1));
        strings_free(&sides);
    }
    strings_free(&lines);
    return list;
}

static char *list_outside_command(const char *launcher)
{
    if (getenv(LIST_VARIABLE))
        return text_copy(getenv(LIST_VARIABLE));
    AUTO_FREE char *found = program_find(launcher);
    const char *home = getenv("HOME");
    strings_t files = text_split(getenv("OMPI_MCA_mca_base_param_files"), ",:");
    *ARRAY_ADD(files) = text_format("%s/.openmpi/mca-params.conf", home ? home : "");
    *ARRAY_ADD(files) =
        text_format("%.*s../etc/openmpi-mca-params.conf", (int)(base_name(found) - found), found);
    strings_add(&files, "/etc/openmpi/openmpi-mca-params.conf");
    char *list = NULL;
    FOR_EACH (file, files)
        list = list ? list : list_in_file(*file);
    strings_free(&files);
    return list;
}

/* Given only a name, Open MPI takes a value that has "=" in it for an assignment of its own. */
static char *list_of(const strings_t *names, const char *delimiter)
{
    struct buffer list = {0};
    FOR_EACH (name, *names) {
        const char *value = getenv(*name);
        if (!value || !strchr(value, '='))
            buffer_printf(&list, "%s%s", *name, delimiter);
        else if (!strstr(value, delimiter))
            buffer_printf(&list, "%s=%s%s", *name, value, delimiter);
        else
            say("%s will not reach other hosts: " LIST_PARAMETER " cannot hold its \"%s\"", *name,
                delimiter);
    }
    return buffer_take(&list);
}

/* Where the command sets an MCA parameter, by an option or through env; else NULL. The value starts
 * `*offset` bytes into that word. */
static char **setting_in(const strings_t *words, size_t launcher, const char *name, size_t *offset)
{
    AUTO_FREE char *assignment = text_format("OMPI_MCA_%s=", name);
    char **found = NULL;
    for (size_t i = 0; i + 1 < words->count; i++) {
        if (i < launcher && text_starts_with(words->items[i], assignment)) {
            found = &words->items[i];
            *offset = strlen(assignment);
        } else if (i > launcher && text_equal(words->items[i], name)) {
            found = &words->items[i + 1];
            *offset = 0;
        }
    }
    return found;
}

/* Open MPI refuses a job that has both this list and -x. So if the user has one, it is extended. */
static bool extend_list(strings_t *words, size_t launcher, const strings_t *names,
                        const char *entry)
{
    size_t offset = 0;
    char **given = setting_in(words, launcher, LIST_PARAMETER "_delimiter", &offset);
    const char *delimiter = given ? *given + offset : getenv(LIST_VARIABLE "_delimiter");
    given = setting_in(words, launcher, LIST_PARAMETER, &offset);
    AUTO_FREE char *outside = given ? NULL : list_outside_command(words->items[launcher]);
    if (!given && !outside)
        return false;
    /* Theirs come last, and so have the last word. */
    AUTO_FREE char *ours = list_of(names, delimiter && *delimiter ? delimiter : ";");
    AUTO_FREE char *theirs = given ? *given : keeping_preload(outside, entry);
    if (given) {
        *given = text_format("%.*s%s%s", (int)offset, theirs, ours, theirs + offset);
    } else {
        AUTO_FREE char *both = text_format("%s%s", ours, theirs);
        setenv(LIST_VARIABLE, both, true);
    }
    return true;
}

/* Open MPI passes on only what it is asked to. */
static strings_t forward_by_open_mpi(strings_t *words, size_t launcher, const strings_t *names,
                                     const char *entry)
{
    strings_t result = {0};
    bool is_listed = extend_list(words, launcher, names, entry);
    for (size_t i = 0; i < words->count; i++) {
        strings_add(&result, words->items[i]);
        /* -x holds for one program of the job, and a colon starts the next. */
        bool starts_program = i == launcher || (i > launcher && text_equal(words->items[i], ":"));
        for (size_t n = 0; starts_program && !is_listed && n < names->count; n++) {
            strings_add(&result, "-x");
            strings_add(&result, names->items[n]);
        }
    }
    return result;
}

/* MPICH passes on everything, unless it is told to pass on only a list, or nothing. */
static strings_t forward_by_hydra(const strings_t *words, size_t launcher, const strings_t *names)
{
    bool is_limited = false;
    for (size_t i = launcher; i < words->count; i++)
        is_limited |= is_option(words->items[i], "-genvnone -envnone -genvlist -envlist");
    strings_t result = {0};
    for (size_t i = 0; i < words->count; i++) {
        strings_add(&result, words->items[i]);
        for (size_t n = 0; i == launcher && is_limited && n < names->count; n++) {
            strings_add(&result, "-genv");
            strings_add(&result, names->items[n]);
            strings_add(&result, getenv(names->items[n]));
        }
    }
    return result;
}

strings_t command_with_forwarding(char *const *command, size_t count, const char *preload_entry)
{
    size_t launcher = launcher_position(command, count);
    bool may_set_preload = launcher < count || text_equal(base_name(command[0]), "env");
    strings_t words = {0};
    for (size_t i = 0; i < count; i++)
        *ARRAY_ADD(words) = may_set_preload ? word_keeping_preload(command, i, preload_entry)
                                            : text_copy(command[i]);
    /* Other launchers pass on the whole environment. */
    if (launcher == count || !(is_open_mpi(command[launcher]) || is_hydra(command[launcher])))
        return words;

    strings_t names = variables_to_forward(preload_entry);
    strings_t result = is_hydra(command[launcher])
                           ? forward_by_hydra(&words, launcher, &names)
                           : forward_by_open_mpi(&words, launcher, &names, preload_entry);
    strings_free(&names);
    strings_free(&words);
    return result;
}
