#include "support/filter.h"

#include "support/files.h"
#include "support/index.h"
#include "support/modules.h"

#include <string.h>

#define LARGEST_FILTER ((size_t)64 << 20)

/* The last is for TAU's source instrumentor, and is skipped. */
static const char *const block_names[] = {"EXCLUDE_LIST",       "INCLUDE_LIST",
                                          "FILE_EXCLUDE_LIST",  "FILE_INCLUDE_LIST",
                                          "INSTRUMENT_SECTION", NULL};

enum {
    NO_BLOCK = -1
};

/* ---- Reading ---- */

static bool add_pattern(strings_t *list, char *line, struct error *error)
{
    if (*line == '"') {
        char *closing = strrchr(line, '"');
        const char *after = closing + 1 + strspn(closing + 1, " \t");
        if (closing == line || (*after && *after != '#'))
            return fail(error, "the closing quote is missing");
        *closing = '\0';
        line++;
    }
    strings_add(list, text_trim(line));
    return true;
}

static bool read_line(struct filter *filter, char *line, int *block, struct error *error)
{
    int begins = text_starts_with(line, "BEGIN_") ? word_number(line + 6, block_names) : NO_BLOCK;
    int ends = text_starts_with(line, "END_") ? word_number(line + 4, block_names) : NO_BLOCK;
    if (*block == NO_BLOCK) {
        *block = begins;
        return begins != NO_BLOCK ||
               fail(error, "'%.60s' is outside any list; start one with BEGIN_EXCLUDE_LIST", line);
    }
    if (ends == *block) {
        *block = NO_BLOCK;
        return true;
    }
    if (begins != NO_BLOCK || ends != NO_BLOCK)
        return fail(error, "%s comes before END_%s", line, block_names[*block]);
    return *block == FILTER_LIST_COUNT || add_pattern(&filter->lists[*block], line, error);
}

static bool read_lines(char *rest, struct filter *filter, struct error *error)
{
    const char *line_end = strchr(rest, '\n') ? "\n" : "\r";
    int block = NO_BLOCK;
    for (size_t number = 1; rest; number++) {
        char *line = text_trim(strsep(&rest, line_end));
        if (*line && *line != '#' && !read_line(filter, line, &block, error))
            return fail(error, "line %zu: %s", number, error->text);
    }
    return block == NO_BLOCK || fail(error, "END_%s is missing", block_names[block]);
}

bool filter_parse(struct buffer *text, struct filter *filter, struct error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    *filter = (struct filter){0};
    if (!text->length)
        return true;
    if (memchr(text->bytes, '\0', text->length))
        return fail(error, "it is not plain text; save it as UTF-8");
    size_t start = text_starts_with(text->bytes, byte_order_mark) ? strlen(byte_order_mark) : 0;
    if (read_lines(text->bytes + start, filter, error))
        return true;
    filter_free(filter);
    return false;
}

bool filter_read(const char *path, struct filter *filter, struct error *error)
{
    *filter = (struct filter){0};
    struct buffer text = {0};
    bool is_read = file_read(path, LARGEST_FILTER, &text, error) &&
                   (filter_parse(&text, filter, error) || fail(error, "%s: %s", path, error->text));
    free(text.bytes);
    return is_read;
}

void filter_free(struct filter *filter)
{
    for (size_t i = 0; i < FILTER_LIST_COUNT; i++) {
        strings_free(&filter->lists[i]);
        free(filter->has_matched[i]);
        filter->has_matched[i] = NULL;
    }
}

void filter_note_matches(struct filter *filter)
{
    for (size_t i = 0; i < FILTER_LIST_COUNT; i++)
        filter->has_matched[i] = allocate(filter->lists[i].count, sizeof(bool));
}

struct filter filter_of_module(const struct module *module)
{
    struct filter all = {0};
    struct index seen = {0}; /* each object file brings a copy */
    size_t size;
    for (const char *note = NULL;
         (note = module_note(module, FILTER_NOTE_OWNER, FILTER_NOTE_TYPE, note, &size));) {
        size_t known = seen.keys.count;
        if (index_add(&seen, note, size) < known)
            continue;
        struct buffer text = {0};
        struct filter one;
        struct error ignored; /* perigee cc has checked it */
        buffer_add_bytes(&text, note, size);
        filter_parse(&text, &one, &ignored);
        for (size_t i = 0; i < FILTER_LIST_COUNT; i++)
            FOR_EACH (pattern, one.lists[i])
                strings_add(&all.lists[i], *pattern);
        filter_free(&one);
        free(text.bytes);
    }
    index_free(&seen);
    return all;
}

/* ---- Writing ---- */

char *filter_text(const struct filter *filter)
{
    struct buffer text = {0};
    for (size_t i = 0; i < FILTER_LIST_COUNT; i++) {
        buffer_printf(&text, "BEGIN_%s\n", block_names[i]);
        FOR_EACH (pattern, filter->lists[i])
            buffer_printf(&text, "\"%s\"\n", *pattern);
        buffer_printf(&text, "END_%s\n", block_names[i]);
    }
    return buffer_take(&text);
}

static const char *after_character(const char *at, const char *end)
{
    do
        at++;
    while (at < end && (*at & 0xc0) == 0x80);
    return at;
}

char *filter_line_for(const char *name)
{
    struct buffer line = {0};
    size_t length = strlen(name);
    while (length && name[length - 1] == ' ')
        length--;
    buffer_add_char(&line, '"');
    for (const char *at = name, *next; at < name + length; at = next) {
        next = after_character(at, name + length);
        AUTO_FREE char *character = text_copy_bytes(at, (size_t)(next - at));
        AUTO_FREE char *shown = text_printable(character, ESCAPE_LINE_BREAKS);
        bool is_literal = text_equal(shown, character) && *at != '#' && (at > name || *at != ' ');
        buffer_add(&line, is_literal ? character : "?");
    }
    buffer_add_char(&line, '"');
    return buffer_take(&line);
}

/* ---- Matching ---- */

struct span {
    const char *start, *end;
};

/* On a mismatch only the latest wildcard takes more, so no pattern can take exponential time. */
static bool matches(const char *pattern, struct span text, char any_run)
{
    const char *at = text.start, *retry_pattern = NULL, *retry_at = NULL;
    while (at < text.end) {
        if (*pattern == any_run) {
            retry_pattern = ++pattern;
            retry_at = at;
        } else if (*pattern == '?' || *pattern == *at) {
            at = *pattern++ == '?' ? after_character(at, text.end) : at + 1;
        } else if (retry_pattern) {
            pattern = retry_pattern;
            at = ++retry_at;
        } else {
            return false;
        }
    }
    while (*pattern == any_run)
        pattern++;
    return !*pattern;
}

static struct span trimmed(const char *start, const char *end)
{
    while (end > start && end[-1] == ' ')
        end--;
    return (struct span){start, end};
}

static bool matches_file(const char *pattern, struct span path)
{
    const char *slash = memrchr(path.start, '/', (size_t)(path.end - path.start));
    struct span base = {slash ? slash + 1 : path.start, path.end};
    return matches(pattern, strchr(pattern, '/') ? path : base, '*');
}

/* A pattern may have the whole name, or what comes before its " [". */
static bool matches_name(const char *pattern, struct span name)
{
    const char *cut = strstr(name.start, " [");
    return matches(pattern, trimmed(name.start, name.end), '#') ||
           (cut && matches(pattern, trimmed(name.start, cut), '#'));
}

/* Tries every pattern, since each that matches is to be marked. */
static bool is_listed(const struct filter *filter, enum filter_list list, struct span text)
{
    const bool is_of_files = list == EXCLUDED_FILES || list == INCLUDED_FILES;
    bool is_found = false;
    for (size_t i = 0; i < filter->lists[list].count; i++) {
        if (!(is_of_files ? matches_file : matches_name)(filter->lists[list].items[i], text))
            continue;
        is_found = true;
        if (filter->has_matched[list])
            STORE(filter->has_matched[list][i], true);
    }
    return is_found;
}

static bool keeps_file(const struct filter *filter, struct span path)
{
    const bool is_excluded = is_listed(filter, EXCLUDED_FILES, path);
    const bool is_included = is_listed(filter, INCLUDED_FILES, path);
    return !is_excluded && (is_included || !filter->lists[INCLUDED_FILES].count);
}

bool filter_keeps_file(const struct filter *filter, const char *path)
{
    return keeps_file(filter, (struct span){path, path + strlen(path)});
}

bool filter_has_names(const struct filter *filter)
{
    return filter->lists[EXCLUDED_NAMES].count || filter->lists[INCLUDED_NAMES].count;
}

bool filter_keeps_named(const struct filter *filter, const char *const *names, size_t count)
{
    bool is_excluded = false, is_included = !filter->lists[INCLUDED_NAMES].count;
    for (size_t i = 0; i < count; i++) {
        if (!names[i])
            continue;
        const struct span name = {names[i], names[i] + strlen(names[i])};
        is_excluded |= is_listed(filter, EXCLUDED_NAMES, name);
        is_included |= is_listed(filter, INCLUDED_NAMES, name);
    }
    return is_included && !is_excluded;
}

bool filter_keeps(const struct filter *filter, const char *name, const char *alias)
{
    const char *file = strstr(name, "[{"), *end = file ? strchr(file, '}') : NULL;
    const bool is_file_kept = !end || keeps_file(filter, (struct span){file + 2, end});
    return filter_keeps_named(filter, (const char *[]){name, alias}, 2) && is_file_kept;
}
