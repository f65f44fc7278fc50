#include "metadata/collect.h"

#include "metadata/inputs.h"
#include "metadata/secrets.h"
#include "support/files.h"
#include "support/system.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum {
    LONGEST_SECTION = 1 << 20
};

/* ---- File systems ---- */

struct mount {
    char *point, *type;
};

/* The kernel writes a blank in a mount point as \040. */
static void unescape_octal(char *text)
{
    char *out = text;
    for (; *text; text++) {
        bool is_escape = *text == '\\' && strspn(text + 1, "01234567") >= 3;
        *out++ =
            (char)(is_escape ? (text[1] & 3) << 6 | (text[2] & 7) << 3 | (text[3] & 7) : *text);
        text += is_escape ? 3 : 0;
    }
    *out = '\0';
}

static bool lies_under(const char *path, const char *point)
{
    size_t length = text_equal(point, "/") ? 0 : strlen(point);
    return strncmp(path, point, length) == 0 && (path[length] == '/' || !path[length]);
}

void collect_file_systems(terms_t *terms, const strings_t *paths)
{
    AUTO_FREE char *table = file_text("/proc/thread-self/mounts");
    ARRAY(struct mount) mounts = {0};
    for (char *rest = table; rest;) {
        char *line = strsep(&rest, "\n");
        strsep(&line, " ");
        char *point = strsep(&line, " "), *type = strsep(&line, " ");
        if (type) {
            unescape_octal(point);
            *ARRAY_ADD(mounts) = (struct mount){point, type};
        }
    }

    strings_t listed = {0};
    FOR_EACH (path, *paths) {
        const struct mount *best = NULL;
        FOR_EACH (mount, mounts)
            if (lies_under(*path, mount->point) &&
                (!best || strlen(mount->point) >= strlen(best->point)))
                best = mount;
        if (!best || strings_contain(&listed, best->point))
            continue;
        terms_add_item(terms, "resource.file_system[].mount", listed.count, best->point);
        terms_add_item(terms, "resource.file_system[].type", listed.count, best->type);
        strings_add(&listed, best->point);
    }
    strings_free(&listed);
    ARRAY_FREE(mounts);
}

/* ---- Checksums ---- */

char *file_checksum(const char *path, off_t size, uint64_t *budget)
{
    enum {
        STEP = 1 << 16
    };
    int descriptor = (uint64_t)size <= *budget ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (descriptor < 0)
        return NULL;
    *budget -= (uint64_t)size;
    AUTO_FREE Bytef *bytes = allocate(STEP, 1);
    uLong crc = 0;
    off_t done = 0;
    for (ssize_t got; done <= size && (got = read(descriptor, bytes, STEP)) > 0; done += got)
        crc = crc32(crc, bytes, (uInt)got);
    close(descriptor);
    return done == size ? text_format("crc32:%08lx", crc) : NULL;
}

/* ---- The executable ---- */

static bool read_section(int descriptor, const Elf64_Ehdr *file, size_t number, Elf64_Shdr *header)
{
    off_t offset = (off_t)(file->e_shoff + number * sizeof *header);
    return pread(descriptor, header, sizeof *header, offset) == sizeof *header;
}

static struct buffer read_contents(int descriptor, const Elf64_Shdr *section)
{
    struct buffer contents = {0};
    size_t size = LESSER(section->sh_size, LONGEST_SECTION);
    char *bytes = buffer_reserve(&contents, size);
    ssize_t got = pread(descriptor, bytes, size, (off_t)section->sh_offset);
    contents.length = (size_t)GREATER(got, 0);
    bytes[contents.length] = '\0';
    return contents;
}

/* The .comment section, where each compiler leaves a line. It is not loaded with the program. */
static struct buffer read_comments(const char *path)
{
    struct buffer names = {0}, comments = {0};
    Elf64_Ehdr file;
    Elf64_Shdr section;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return comments;
    if (pread(descriptor, &file, sizeof file, 0) == sizeof file &&
        memcmp(file.e_ident, ELFMAG, SELFMAG) == 0 && file.e_ident[EI_CLASS] == ELFCLASS64 &&
        read_section(descriptor, &file, file.e_shstrndx, &section))
        names = read_contents(descriptor, &section);
    for (size_t i = 0; names.length && !comments.bytes && i < file.e_shnum; i++)
        if (read_section(descriptor, &file, i, &section) && section.sh_name < names.length &&
            text_equal(names.bytes + section.sh_name, ".comment"))
            comments = read_contents(descriptor, &section);
    close(descriptor);
    free(names.bytes);
    return comments;
}

/* "GCC: (Debian 12.2.0-14) 12.2.0", "Debian clang version 14.0.6". */
static void collect_comments(const char *path, terms_t *terms)
{
    struct buffer comments = read_comments(path);
    size_t count = 0;
    for (size_t at = 0; at < comments.length; at += strlen(comments.bytes + at) + 1) {
        const char *line = comments.bytes + at, *version = strstr(line, " version ");
        if (!*line || text_starts_with(line, "Linker:"))
            continue;
        AUTO_FREE char *name =
            text_copy_bytes(line, version ? (size_t)(version - line) : strcspn(line, ":"));
        const char *rest = version ? version + strlen(" version ") : strrchr(line, ' ');
        AUTO_FREE char *number = text_trim(text_copy(rest ? rest : ""));
        terms_add_item(terms, "build.compiler[].name", count, name);
        terms_add_item(terms, "build.compiler[].version", count++, number);
    }
    free(comments.bytes);
}

const char *unchanged_executable(const struct record *record)
{
    const char *path = terms_value(&record->terms, "executable.path");
    struct stat status;
    FOR_EACH (term, record->terms)
        if (text_equal(term->key, "executable.path") && term->ranks.count)
            return NULL;
    /* An anonymised record has only the name. */
    if (!path || *path != '/' || stat(path, &status))
        return NULL;
    AUTO_FREE char *modified = utc_text(ns_from_timespec(status.st_mtim));
    AUTO_FREE char *size = text_format("%lld", (long long)status.st_size);
    bool is_same = text_equal(modified, terms_value(&record->terms, "executable.modified")) &&
                   text_equal(size, terms_value(&record->terms, "executable.size"));
    return is_same ? path : NULL;
}

static void collect_executable(const struct record *record, uint64_t *budget, terms_t *terms)
{
    const char *path = unchanged_executable(record);
    int64_t size;
    if (path && !terms_item(&record->terms, "build.compiler[].name", 0))
        collect_comments(path, terms);
    if (path && !terms_value(&record->terms, "executable.build_id") &&
        parse_signed(terms_value(&record->terms, "executable.size"), &size)) {
        AUTO_FREE char *sum = file_checksum(path, size, budget);
        terms_add(terms, "executable.build_id", sum);
        if (!terms_value(&record->terms, "application.version"))
            terms_add(terms, "application.version", sum);
    }
}

/* ---- Inputs ---- */

static void add_candidates(const strings_t *words, size_t first, const char *directory,
                           strings_t *paths)
{
    for (size_t i = first; i < words->count && paths->count < MOST_CANDIDATES; i++) {
        const char *word = words->items[i], *equals = strchr(word, '=');
        AUTO_FREE char *path =
            absolute_path(directory, equals && !strchr(word, '/') ? equals + 1 : word);
        AUTO_FREE char *value = equals ? absolute_path(directory, equals + 1) : NULL;
        strings_add_once(paths, path);
        if (value)
            strings_add_once(paths, value);
    }
}

static strings_t input_candidates(const struct record *record, const char *directory)
{
    strings_t paths = {0};
    /* These come first, since the user's keep their places when the list is replaced. */
    const char *listed;
    for (size_t i = 0; (listed = terms_item(&record->terms, "run.input[].path", i)); i++) {
        AUTO_FREE char *path = absolute_path(directory, listed);
        strings_add_once(&paths, path);
    }
    FOR_EACH (term, record->terms) {
        bool is_command = text_equal(term->key, "run.command");
        strings_t words = {0};
        if (is_command)
            words = command_words(term->value);
        else if (text_equal(term->key, "data.settings.inputs"))
            words = text_split(term->value, ",");
        else if (text_starts_with(term->key, "run.input[") && text_ends_with(term->key, "].path"))
            strings_add(&words, term->value);
        add_candidates(&words, is_command, directory, &paths);
        strings_free(&words);
    }
    return paths;
}

static bool is_users_input(const struct record *record, size_t index)
{
    AUTO_FREE char *key = item_key("run.input[].path", index);
    FOR_EACH (term, record->terms)
        if (term->origin == FROM_USER && text_equal(term->key, key))
            return true;
    return false;
}

bool is_unchanged_since(const char *path, const char *start, struct stat *status)
{
    if (stat(path, status) || !S_ISREG(status->st_mode))
        return false;
    /* Unlike the time of modification, that of the last change cannot be set. */
    AUTO_FREE char *changed = utc_text(ns_from_timespec(status->st_ctim));
    AUTO_FREE char *modified = utc_text(ns_from_timespec(status->st_mtim));
    return strcmp(changed, start) <= 0 || strcmp(modified, start) <= 0;
}

static void collect_inputs(const struct record *record, uint64_t *budget, terms_t *terms,
                           strings_t *found)
{
    const char *directory = terms_value(&record->terms, "run.directory");
    const char *start = terms_value(&record->terms, "run.start");
    if (!directory || !start)
        return;
    strings_t candidates = input_candidates(record, directory);
    FOR_EACH (path, candidates) {
        struct stat status;
        if (found->count == MOST_INPUTS || strings_contain(&record->written, *path) ||
            !is_unchanged_since(*path, start, &status)) {
            if (is_users_input(record, found->count))
                strings_add(found, *path);
            continue;
        }
        AUTO_FREE char *modified = utc_text(ns_from_timespec(status.st_mtim));
        AUTO_FREE char *size = text_format("%lld", (long long)status.st_size);
        AUTO_FREE char *sum = file_checksum(*path, status.st_size, budget);
        terms_add_item(terms, "run.input[].path", found->count, *path);
        terms_add_item(terms, "run.input[].size", found->count, size);
        terms_add_item(terms, "run.input[].modified", found->count, modified);
        terms_add_item(terms, "run.input[].checksum", found->count, sum);
        strings_add(found, *path);
    }
    strings_free(&candidates);
}

void collect_files(const struct record *record, uint64_t byte_budget, terms_t *terms)
{
    strings_t paths = {0};
    collect_executable(record, &byte_budget, terms);
    collect_inputs(record, &byte_budget, terms, &paths);

    /* Mounts are this host's, so they are listed again only on a host of the run. */
    AUTO_FREE char *host = host_name();
    bool is_host_of_run = false;
    FOR_EACH (node, record->nodes)
        is_host_of_run |= text_equal(node->name, host);
    strings_t mounts = {0};
    FOR_EACH (term, record->terms)
        if (text_starts_with(term->key, "resource.file_system[") &&
            text_ends_with(term->key, ".mount"))
            strings_add(&mounts, term->value);
    FOR_EACH (path, paths)
        strings_add(&mounts, *path);
    if (is_host_of_run && paths.count)
        collect_file_systems(terms, &mounts);
    strings_free(&mounts);
    strings_free(&paths);
}
