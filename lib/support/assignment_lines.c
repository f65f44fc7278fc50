#include "support/assignment_lines.h"

#include <string.h>

#define BLANKS " \t"
#define NO_BREAK_SPACE "\xc2\xa0" /* which comes with pasting */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

static size_t blanks_at(const char *text)
{
    size_t length = strspn(text, BLANKS);
    while (text_starts_with(text + length, NO_BREAK_SPACE)) {
        length += strlen(NO_BREAK_SPACE);
        length += strspn(text + length, BLANKS);
    }
    return length;
}

static bool is_blank_or_comment(const char *text)
{
    text += blanks_at(text);
    return !*text || *text == '#' || *text == ';';
}

/* The first quote that can end the value. Those before it are part of the value. */
static char *closing_quote(char *value)
{
    for (char *at = value + 1; (at = strchr(at, *value)); at++)
        if (is_blank_or_comment(at + 1) && (at[-1] != '\\' || !strchr(at + 1, *value)))
            return at;
    return NULL;
}

static char *between_quotes(char *opening, char *closing)
{
    char *kept = opening + 1;
    for (const char *at = kept; at < closing; at++) {
        at += *opening == '"' && at[0] == '\\' && at[1] == '"' && at + 1 < closing;
        *kept++ = *at;
    }
    *kept = '\0';
    return opening + 1;
}

/* As in a shell, a # that is part of a word starts no comment. */
static char *without_comment(char *text)
{
    char *mark = text;
    for (size_t blanks; *mark && !((blanks = blanks_at(mark)) && mark[blanks] == '#');)
        mark += GREATER(blanks, 1);
    *mark = '\0';
    return text_trim(text);
}

static bool read_value(struct assignment_reader *reader, char *text, bool is_exported,
                       struct error *error)
{
    char *start = text + blanks_at(text);
    char *closing = is_quote(*start) ? closing_quote(start) : NULL;
    if (is_quote(*start) && !strchr(start + 1, *start))
        return fail(error, "the closing quote is missing");
    reader->value = closing ? between_quotes(start, closing) : without_comment(text);
    const char *second_word = closing ? NULL : strpbrk(reader->value, BLANKS);
    return !(is_exported && second_word && strchr(second_word, '=')) ||
           fail(error, "it may set several keys; give each a line, or put the value in quotes");
}

/* The length of what a shell puts before a variable to pass it on, as `export -p` does; or 0. */
static size_t export_length(const char *key)
{
    static const char *const commands[] = {"export", "declare -x", "typeset -x"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const size_t length = strlen(commands[i]);
        if (text_starts_with(key, commands[i]) && blanks_at(key + length))
            return length + blanks_at(key + length);
    }
    return 0;
}

static bool read_assignment(struct assignment_reader *reader, char *line, struct error *error)
{
    char *value = line, *key = text_trim(strsep(&value, "="));
    reader->key = key;
    reader->value = value;
    if (!value)
        return fail(error, "it is not of the form key=value");
    const bool is_exported = export_length(key) > 0;
    key += export_length(key);
    char *closing = is_quote(*key) ? closing_quote(key) : NULL;
    reader->key = closing ? between_quotes(key, closing) : key;
    return read_value(reader, value, is_exported, error);
}

enum assignment_result assignment_next(struct assignment_reader *reader, struct error *error)
{
    while (reader->rest && *reader->rest) {
        const char *start = reader->rest, *end = start + strcspn(start, "\r\n");
        reader->rest = end + (*end != '\0') + text_starts_with(end, "\r\n");
        reader->line++;
        start += text_starts_with(start, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        free(reader->copy);
        reader->copy = text_copy_bytes(start, (size_t)(end - start));
        char *line = text_trim(reader->copy);
        if (!is_blank_or_comment(line))
            return read_assignment(reader, line, error) ? ASSIGNMENT_READ : ASSIGNMENT_MALFORMED;
    }
    return ASSIGNMENTS_ENDED;
}

void assignment_reader_free(struct assignment_reader *reader)
{
    free(reader->copy);
}
