#include "system/launcher.h"

#include "support/files.h"
#include "support/launch.h"
#include "system/program.h"

#include <string.h>
#include <unistd.h>

#define LIST_PARAMETER "mca_base_env_list"
#define LIST_VARIABLE "OMPI_MCA_" LIST_PARAMETER

size_t launcher_position(char *const *command, size_t count)
{
    if (!text_is_one_of(base_name(command[0]),
                        "env time timeout nice nohup stdbuf taskset numactl"))
        return is_launcher(command[0]) ? 0 : count;
    size_t position = 1;
    while (position < count && !is_launcher(command[position]))
        position++;
    return position;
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
                 !text_is_one_of(base_name(command[i]), "env time taskset numactl"))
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
static char *keeping_preload(const char *previous, const char *word, const char *entry)
{
    static const char assignment[] = "LD_PRELOAD=";
    if (text_equal(previous, "LD_PRELOAD") && word[0] != '-' && strstr(word, ".so"))
        return text_format("%s:%s", entry, word);
    const char *found = strstr(word, assignment);
    if (!found || (found != word && !strchr(";,=", found[-1])))
        return text_copy(word);
    found += strlen(assignment);
    return text_format("%.*s%s:%s", (int)(found - word), word, entry, found);
}

/* Other launchers pass on the whole environment. */
static bool is_open_mpi(const char *launcher)
{
    AUTO_FREE char *found = program_find(launcher);
    AUTO_FREE char *real = found ? realpath(found, NULL) : NULL;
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
        if (text_starts_with(*entry, "PERIGEE_"))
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

/* Open MPI refuses a job that has both this list and -x. So if the user has one, it is extended. */
static bool extend_list(strings_t *words, size_t launcher, const strings_t *names,
                        const char *entry)
{
    const char *delimiter = getenv(LIST_VARIABLE "_delimiter");
    char **given = NULL;
    for (size_t i = launcher; i + 1 < words->count; i++) {
        if (text_equal(words->items[i], LIST_PARAMETER "_delimiter"))
            delimiter = words->items[i + 1];
        if (text_equal(words->items[i], LIST_PARAMETER))
            given = &words->items[i + 1];
    }
    AUTO_FREE char *outside = given ? NULL : list_outside_command(words->items[launcher]);
    AUTO_FREE char *theirs = given ? *given : outside ? keeping_preload("", outside, entry) : NULL;
    if (!theirs)
        return false;
    /* Theirs come last, and so have the last word. */
    delimiter = delimiter ? delimiter : ";";
    AUTO_FREE char *ours = strings_join(names, delimiter);
    AUTO_FREE char *both = text_format("%s%s%s", ours, delimiter, theirs);
    if (given)
        *given = text_copy(both);
    else
        setenv(LIST_VARIABLE, both, true);
    return true;
}

strings_t command_with_forwarding(char *const *command, size_t count, const char *preload_entry)
{
    size_t launcher = launcher_position(command, count);
    strings_t words = {0};
    for (size_t i = 0; i < count; i++)
        *ARRAY_ADD(words) =
            launcher < count || text_equal(base_name(command[0]), "env")
                ? keeping_preload(i ? command[i - 1] : "", command[i], preload_entry)
                : text_copy(command[i]);
    if (launcher == count || !is_open_mpi(command[launcher]))
        return words;

    strings_t names = variables_to_forward(preload_entry), result = {0};
    bool is_listed = extend_list(&words, launcher, &names, preload_entry);
    for (size_t i = 0; i < count; i++) {
        strings_add(&result, words.items[i]);
        /* -x holds for one program of the job, and a colon starts the next. */
        bool starts_program = i == launcher || (i > launcher && text_equal(words.items[i], ":"));
        for (size_t n = 0; starts_program && !is_listed && n < names.count; n++) {
            strings_add(&result, "-x");
            strings_add(&result, names.items[n]);
        }
    }
    strings_free(&names);
    strings_free(&words);
    return result;
}
