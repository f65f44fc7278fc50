#include "import/text_encoding.h"

#include <iconv.h>
#include <string.h>

/* libxml2's prefix often holds GNU libiconv, whose header renames these. We link only libc's. */
#ifdef _LIBICONV_VERSION
#undef iconv_open
#undef iconv
#undef iconv_close
iconv_t iconv_open(const char *to, const char *from);
size_t iconv(iconv_t converter, char **input, size_t *input_left, char **output, size_t *room);
int iconv_close(iconv_t converter);
#endif

static bool starts_with_bytes(const struct buffer *bytes, const char *start, size_t length)
{
    return bytes->length >= length && memcmp(bytes->bytes, start, length) == 0;
}

static char *declared_encoding(const struct buffer *bytes)
{
    AUTO_FREE char *start = text_trim(text_copy_bytes(bytes->bytes, LESSER(bytes->length, 200)));
    const char *end = text_starts_with(start, "<?xml") ? strstr(start, "?>") : NULL;
    const char *attribute = end ? strstr(start, "encoding") : NULL;
    const char *quote = attribute && attribute < end ? strpbrk(attribute, "\"'") : NULL;
    /* If the declaration could be read this way, the file is not in UTF-16, whatever it says. */
    if (!quote || strncasecmp(quote + 1, "UTF", 3) == 0)
        return text_copy("UTF-8");
    return text_copy_bytes(quote + 1, strcspn(quote + 1, "\"'/"));
}

static char *encoding_of(const struct buffer *bytes)
{
    if (starts_with_bytes(bytes, "\xff\xfe\0\0", 4))
        return text_copy("UTF-32LE");
    if (starts_with_bytes(bytes, "\0\0\xfe\xff", 4))
        return text_copy("UTF-32BE");
    if (starts_with_bytes(bytes, "\xff\xfe", 2) ||
        (bytes->length > 1 && bytes->bytes[0] && !bytes->bytes[1]))
        return text_copy("UTF-16LE");
    if (starts_with_bytes(bytes, "\xfe\xff", 2) ||
        (bytes->length > 1 && !bytes->bytes[0] && bytes->bytes[1]))
        return text_copy("UTF-16BE");
    return declared_encoding(bytes);
}

static size_t line_at_end(const struct buffer *text)
{
    size_t line = 1;
    for (size_t i = 0; i < text->length && text->bytes[i]; i++)
        line += text->bytes[i] == '\n';
    return line;
}

bool decode_text(const struct buffer *bytes, struct buffer *text, struct error *error)
{
    static const char mark[] = "\xef\xbb\xbf";
    if (bytes->length == 0)
        return fail(error, "the file is empty");
    AUTO_FREE char *encoding = encoding_of(bytes);
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return fail(error, "line 1: the encoding '%s' is unknown", encoding);

    char *input = bytes->bytes;
    size_t input_left = bytes->length, room = 4 * bytes->length;
    char *output = buffer_reserve(text, room);
    bool is_converted = iconv(converter, &input, &input_left, &output, &room) != (size_t)-1;
    iconv_close(converter);
    text->length = (size_t)(output - text->bytes);
    *output = '\0';
    if (!is_converted)
        return fail(error, "line %zu: not valid %s; save the file as UTF-8", line_at_end(text),
                    encoding);
    if (strlen(text->bytes) < text->length)
        return fail(error, "line %zu: a NUL byte; this is not a text file", line_at_end(text));

    /* Files that were joined have a mark in the middle too, and DOS ends one with Ctrl-Z. */
    output = text->bytes;
    for (const char *at = text->bytes; *at;) {
        if (*at == *mark && text_starts_with(at, mark))
            at += strlen(mark);
        else
            *output++ = *at++;
    }
    output -= output > text->bytes && output[-1] == '\x1a';
    *output = '\0';
    text->length = (size_t)(output - text->bytes);
    return true;
}

char *tidy_key(char *key)
{
    for (char *at = key; (at = strstr(at, "\xc2\xa0"));) {
        *at = ' ';
        memmove(at + 1, at + 2, strlen(at + 2) + 1);
    }
    return text_trim(key);
}
