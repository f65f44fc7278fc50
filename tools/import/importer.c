/* Finding the files of an import, and the format that they are in. */
#include "import/importer.h"

#include "support/files.h"

#include <string.h>
#include <sys/stat.h>

/* The first that recognises a file has it. */
static const struct importer *const importers[] = {
    &cube4_importer, &tau_importer,   &tau_xml_importer, &peri_importer,
    &ipm_importer,   &cube3_importer, &mpip_importer,    &gprof_importer,
};

const struct importer *importer_at(size_t position)
{
    return position < COUNT_OF(importers) ? importers[position] : NULL;
}

const struct importer *importer_named(const char *name)
{
    for (size_t i = 0; importer_at(i); i++)
        if (text_equal(importer_at(i)->name, name))
            return importer_at(i);
    return NULL;
}

char *importer_names(const char *separator)
{
    struct buffer names = {0};
    for (size_t i = 0; importer_at(i); i++)
        buffer_printf(&names, "%s%s", i ? separator : "", importer_at(i)->name);
    return buffer_take(&names);
}

/* ---- One file ---- */

/* A file as binary importers take it, and as the others do. One that is damaged keeps as much as
 * could be made of it, so that it can be recognised and then refused with the cause. */
struct forms {
    struct import_file binary, text;
    struct error binary_problem, text_problem;
};

static void forms_make(struct forms *forms, const char *name, const struct buffer *bytes)
{
    *forms = (struct forms){.binary.name = name, .text.name = name};
    buffer_add(&forms->binary.bytes, "");
    buffer_add(&forms->text.bytes, "");
    import_unpack(bytes, &forms->binary.bytes, &forms->binary_problem);
    import_decode(&forms->binary.bytes, &forms->text.bytes, &forms->text_problem);
}

static void forms_free(struct forms *forms)
{
    free(forms->binary.bytes.bytes);
    free(forms->text.bytes.bytes);
}

static const struct importer *recognise(const struct forms *forms)
{
    const struct importer *importer;
    for (size_t i = 0; (importer = importer_at(i)); i++)
        if (importer->recognises(importer->is_binary ? &forms->binary : &forms->text))
            break;
    return importer;
}

static bool read_forms(struct forms *forms, const struct importer *importer, size_t position,
                       struct import *import, struct error *error)
{
    if (*forms->binary_problem.text)
        return fail(error, "%s", forms->binary_problem.text);
    if (!forms->binary.bytes.length)
        return fail(error, "the file is empty");
    if (!importer) {
        AUTO_FREE char *names = importer_names(", ");
        return fail(error, "line 1: not in a format that can be imported (%s)", names);
    }
    if (!importer->is_binary && *forms->text_problem.text)
        return fail(error, "%s", forms->text_problem.text);
    struct import_file *file = importer->is_binary ? &forms->binary : &forms->text;
    file->position = position;
    import_source(import, &file->bytes, importer->title);
    return importer->read(file, import, error);
}

bool import_bytes(const char *name, const struct buffer *bytes, const struct importer *importer,
                  struct import *import, struct error *error)
{
    struct forms forms;
    forms_make(&forms, name, bytes);
    bool is_read = read_forms(&forms, importer ? importer : recognise(&forms), 0, import, error);
    forms_free(&forms);
    return is_read;
}

/* ---- A folder ---- */

#define METRIC_FOLDER "MULTI__"

struct folder {
    const char *path;
    const struct importer *wanted, *found;
    char *first; /* the name of the first file that was read */
    size_t count;
    struct import *import;
};

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* TAU's reader takes the first time that it meets for the clock, so wall clocks come first. */
static int precedence(const char *name)
{
    if (!text_starts_with(name, METRIC_FOLDER))
        return 0;
    return text_equal(name, METRIC_FOLDER "TIME")           ? 1
           : strstr(name, "CPU") || strstr(name, "VIRTUAL") ? 3
                                                            : 2;
}

static int compare_names(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    return precedence(a) != precedence(b) ? precedence(a) - precedence(b) : strverscmp(a, b);
}

/* Hidden files, editors' copies, and TAU's dump of a thread that went on to write its profile. */
static bool is_leftover(const char *name, const strings_t *names)
{
    AUTO_FREE char *profile =
        text_starts_with(name, "dump.") ? text_format("profile%s", strchr(name, '.')) : NULL;
    return *name == '.' || text_ends_with(name, "~") || text_ends_with(name, ".bak") ||
           (profile && strings_contain(names, profile));
}

static bool take_member(struct folder *folder, struct forms *forms, struct error *error)
{
    const struct importer *importer = recognise(forms);
    if (!importer || (folder->wanted && importer != folder->wanted))
        return true;
    if (folder->found && importer != folder->found)
        return fail(error, "it is %s, but %s is %s; name one file, or choose with --from",
                    importer->name, folder->first, folder->found->name);
    if (folder->found && !importer->takes_many_files)
        return fail(error, "it is another run than %s; name one of them", folder->first);
    if (!folder->found)
        folder->first = text_copy(forms->text.name);
    folder->found = importer;
    return read_forms(forms, importer, folder->count++, folder->import, error);
}

static bool read_member(struct folder *folder, const char *name, struct error *error)
{
    AUTO_FREE char *path = text_format("%s/%s", folder->path, name);
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return true;
    struct buffer bytes = {0};
    struct forms forms;
    bool is_readable = file_read(path, IMPORT_FILE_LIMIT, &bytes, error);
    forms_make(&forms, name, &bytes);
    free(bytes.bytes);
    /* A file that cannot be read matters only if its name says that it is a profile. */
    bool is_good =
        is_readable ? take_member(folder, &forms, error) || fail(error, "%s: %s", path, error->text)
                    : !recognise(&forms);
    forms_free(&forms);
    return is_good;
}

/* `prefix` is empty, or a subfolder with its slash. */
static bool read_members(struct folder *folder, const char *prefix, struct error *error)
{
    AUTO_FREE char *path = text_format("%s/%s", folder->path, prefix);
    strings_t names = directory_names(path);
    ARRAY_SORT(names, compare_names);
    bool is_good = true, has_own = false;
    FOR_EACH (name, names) {
        bool is_metric = !*prefix && precedence(*name);
        AUTO_FREE char *member = text_format("%s%s%s", prefix, *name, is_metric ? "/" : "");
        if (is_metric && has_own) {
            import_note(folder->import,
                        "the " METRIC_FOLDER " folders beside the profiles were left out");
        } else if (is_metric) {
            is_good = read_members(folder, member, error);
        } else if (!is_leftover(*name, &names)) {
            is_good = read_member(folder, member, error);
            has_own = folder->found;
        }
        if (!is_good)
            break;
    }
    strings_free(&names);
    return is_good;
}

bool import_path(const char *path, const struct importer *importer, struct import *import,
                 struct error *error)
{
    if (is_folder(path)) {
        AUTO_FREE char *plain = text_copy_bytes(path, strlen(path) - text_ends_with(path, "/"));
        struct folder folder = {.path = plain, .wanted = importer, .import = import};
        bool is_read = read_members(&folder, "", error);
        free(folder.first);
        AUTO_FREE char *names = importer ? text_copy(importer->name) : importer_names(", ");
        return is_read &&
               (folder.count ||
                fail(error, "%s: it holds no file that can be imported (%s)", path, names));
    }
    struct buffer bytes = {0};
    bool is_read = file_read(path, IMPORT_FILE_LIMIT, &bytes, error) &&
                   (import_bytes(base_name(path), &bytes, importer, import, error) ||
                    fail(error, "%s: %s", path, error->text));
    free(bytes.bytes);
    return is_read;
}
