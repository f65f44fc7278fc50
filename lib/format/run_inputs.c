#include "format/run_inputs.h"

#include "metadata/inputs.h"
#include "metadata/secrets.h"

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

/* Hidden files are settings, and may be credentials, of which even a checksum says too much. */
static bool may_be_input(const char *path, const char *directory)
{
    // clang-format off
    static const char *const unwanted[] = {
        "/bin/*", "/etc/*", "/lib/*", "/lib64/*", "/run/*", "/sbin/*", "/usr/*", "/var/cache/*",
        "/var/lib/*", "*/lib/python*/*", "*/share/locale/*", "*.so", "*.so.*", "*.pyc", ".*", "*/.*"};
    // clang-format on
    /* Wherever the run is, what is in its own directory is not the system's. */
    const char *rest = path_from(directory, path);
    for (size_t i = 0; i < COUNT_OF(unwanted); i++)
        if (fnmatch(unwanted[i], rest, 0) == 0)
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
