#include "document/markdown.h"

#include <string.h>

char *markdown_code(const char *raw)
{
    AUTO_FREE char *text = text_printable(raw, ESCAPE_LINE_BREAKS);
    struct buffer backticks = {0};
    do
        buffer_add_char(&backticks, '`');
    while (strstr(text, backticks.bytes));
    AUTO_FREE char *fence = buffer_take(&backticks);
    const char *padding = fence[1] || !*text ? " " : "";
    return text_format("%s%s%s%s%s", fence, padding, text, padding, fence);
}

/* A backslash would do against markup, but only a code span is safe from links and mentions. */
static bool is_plain(const char *word, bool is_first)
{
    if (text_equal(word, "->"))
        return !is_first;
    return !strpbrk(word, "\\`*_~[]<>&|#@$:") && !strcasestr(word, "www.") &&
           !text_starts_with(word, "--") && !(is_first && *word && strchr("-+=", *word));
}

static void print_word(FILE *out, const char *start, size_t length, bool is_first)
{
    const size_t opening = *start == '(';
    size_t end = length;
    while (end > opening && strchr(".,;:)", start[end - 1]) &&
           !(start[end - 1] == ')' && memchr(start + opening, '(', end - opening)))
        end--;
    AUTO_FREE char *word = text_copy_bytes(start + opening, end - opening);
    AUTO_FREE char *code = is_plain(word, is_first) ? NULL : markdown_code(word);
    /* "1." would begin a list. */
    const bool is_ordinal = is_first && end < length && strspn(start, "0123456789") == end;
    fprintf(out, "%.*s%s%s%.*s", (int)opening, start, code ? code : word, is_ordinal ? "\\" : "",
            (int)(length - end), start + end);
}

void print_markdown_line(FILE *out, const char *lead, const char *raw)
{
    AUTO_FREE char *text = text_printable(raw, ESCAPE_LINE_BREAKS);
    const char *first = text + strspn(text, " ");
    fputs(lead, out);
    for (const char *word = first; *word; word += strspn(word, " ")) {
        const size_t length = strcspn(word, " ");
        fputs(word == first ? "" : " ", out);
        print_word(out, word, length, word == first);
        word += length;
    }
    fputc('\n', out);
}

void print_markdown_table(FILE *out, struct text_table *table)
{
    FOR_EACH (row, table->rows) {
        fputs("\n|", out);
        FOR_EACH (cell, *row) {
            for (const char *c = *cell; *c; c++)
                fprintf(out, *c == '|' ? "\\%c" : "%c", *c);
            fputc('|', out);
        }
        for (size_t c = 0; row == table->rows.items && c < row->count; c++)
            fprintf(out, "%s---%s|", c ? "" : "\n|", c < table->text_columns ? "" : ":");
        strings_free(row);
    }
    fputc('\n', out);
    ARRAY_FREE(table->rows);
}
