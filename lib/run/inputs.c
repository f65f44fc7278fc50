#include "run/inputs.h"

#include "metadata/inputs.h"
#include "metadata/secrets.h"
#include "parts/files.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MOST_REMEMBERED = 1 << 16
};

void run_inputs_add(struct run_inputs *inputs, const struct profile *profile)
{
    FOR_EACH (file, profile->files) {
        /* Past the limit, a file that is known must still be seen to be written. */
        bool has_room = inputs->files.count < MOST_REMEMBERED ||
                        index_find(&inputs->paths, file->path, strlen(file->path)) != INDEX_ABSENT;
        if (*file->path != '/' || !(file->was_read || file->was_written) || !has_room)
            continue;
        struct profile_file *known = INDEXED_BY_TEXT(inputs->files, inputs->paths, file->path);
        known->path = known->path ? known->path : text_copy(file->path);
        known->was_written |= file->was_written;
    }
}

static bool matches_any(const char *path, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], path, 0) == 0)
            return true;
    return false;
}

/* Not all of /usr: packages keep potentials and force fields in share/, and sites keep projects in
 * local/. An input too many is a line in the record; one too few hides why two runs differ. */
static bool is_the_systems(const char *path)
{
    // clang-format off
    static const char *const whole_paths[] = {
        "/bin/*", "/etc/*", "/lib/*", "/lib64/*", "/run/*", "/sbin/*", "/var/cache/*", "/var/lib/*",
        "*.so", "*.so.*", "*.pyc", "*/lib/python*/*", "*/share/locale/*", "*/share/zoneinfo/*",
        "*/share/openmpi/*", "*/share/pmix/*", "*/share/prte/*", "*/share/hwloc/*",
        "*/share/papi/*"};
    static const char *const in_usr[] = {
        "bin/*", "sbin/*", "lib/*", "lib32/*", "lib64/*", "libexec/*", "include/*", "etc/*",
        "cuda/*", "cuda-[0-9]*", "ssl/*", "share/ca-certificates/*", "share/crypto-policies/*",
        "share/pki/*", "share/font*", "share/texmf/*", "share/X11/*", "share/drirc.d/*",
        "share/glvnd/*", "share/libdrm/*", "share/hwdata/*", "share/i18n/*", "share/icu/*",
        "share/mime/*", "share/misc/*", "share/terminfo/*", "share/java*", "share/lua/*",
        "share/matplotlib/*", "share/perl*", "share/python*", "share/tcl*"};
    // clang-format on
    const char *rest =
        path_from(text_starts_with(path, "/usr/local/") ? "/usr/local" : "/usr", path);
    return matches_any(path, whole_paths, COUNT_OF(whole_paths)) ||
           (rest != path && matches_any(rest, in_usr, COUNT_OF(in_usr)));
}

static bool may_be_input(const char *path, const char *directory)
{
    /* Wherever the run is, what is in its own directory is not the system's. */
    const char *rest = path_from(directory, path);
    /* Hidden files are settings, and may be credentials, of which even a checksum says too much. */
    if (*rest == '.' || strstr(rest, "/.") || is_the_systems(rest))
        return false;
    AUTO_FREE char *masked = mask_text(path);
    return text_equal(masked, path);
}

void run_inputs_list(const struct run_inputs *inputs, struct record *record)
{
    const char *start = terms_value(&record->terms, "run.start");
    /* A file's times lag the clock by a few ms, so they miss a write at the very start. */
    FOR_EACH (file, inputs->files)
        if (file->was_written)
            strings_add(&record->written, file->path);
    /* A list with sizes has been checked already, and had these as candidates. */
    if (!start || terms_item(&record->terms, "run.input[].size", 0))
        return;
    strings_t listed = {0};
    size_t next = 0;
    FOR_EACH (term, record->terms) {
        if (text_starts_with(term->key, "run.input[") && text_ends_with(term->key, "].path")) {
            size_t past = strtoul(strchr(term->key, '[') + 1, NULL, 10) + 1;
            next = GREATER(next, past);
            strings_add(&listed, term->value);
        }
    }
    const char *directory = terms_value(&record->terms, "run.directory");
    size_t candidates = 0;
    FOR_EACH (file, inputs->files) {
        struct stat status;
        if (next >= MOST_INPUTS || file->was_written || !may_be_input(file->path, directory) ||
            strings_contain(&listed, file->path) || candidates++ >= MOST_CANDIDATES)
            continue;
        /* A process that was not measured may have written it. */
        if (is_unchanged_since(file->path, start, &status))
            terms_add_item(&record->terms, "run.input[].path", next++, file->path);
    }
    strings_free(&listed);
}

void run_inputs_free(struct run_inputs *inputs)
{
    FOR_EACH (file, inputs->files)
        free(file->path);
    ARRAY_FREE(inputs->files);
    index_free(&inputs->paths);
}
