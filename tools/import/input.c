/* From a file's bytes to text, lines and XML. */
#include "import/importer.h"
#include "import/text_encoding.h"

#define ZLIB_CONST
#include <string.h>
#include <zlib.h>

static bool is_gzip(const void *bytes, size_t length)
{
    return length >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

/* Unlike gzip_unpack(), this takes several members, as ranks that compress on their own leave. */
bool import_unpack(const struct buffer *bytes, struct buffer *plain, struct error *error)
{
    enum {
        GZIP_WRAPPER = 16,
        STEP = 1 << 16
    };
    if (!is_gzip(bytes->bytes, bytes->length)) {
        buffer_add_bytes(plain, bytes->length ? bytes->bytes : "", bytes->length);
        return true;
    }
    z_stream stream = {.next_in = (const Bytef *)bytes->bytes, .avail_in = (uInt)bytes->length};
    if (inflateInit2(&stream, GZIP_WRAPPER + MAX_WBITS) != Z_OK)
        out_of_memory();
    int status = Z_OK;
    while (status == Z_OK && plain->length <= IMPORT_FILE_LIMIT) {
        stream.next_out = (Bytef *)buffer_reserve(plain, STEP);
        stream.avail_out = STEP;
        status = inflate(&stream, Z_NO_FLUSH);
        plain->length += STEP - stream.avail_out;
        plain->bytes[plain->length] = '\0';
        if (status == Z_STREAM_END && is_gzip(stream.next_in, stream.avail_in))
            status = inflateReset(&stream);
    }
    if (status == Z_OK)
        fail(error, "unpacks to more than the limit of %zu bytes", IMPORT_FILE_LIMIT);
    else if (status == Z_BUF_ERROR)
        fail(error, "truncated: the compressed data ends early");
    else if (status != Z_STREAM_END || stream.avail_in)
        fail(error, "corrupt: %s", stream.msg ? stream.msg : "bytes follow the compressed data");
    inflateEnd(&stream);
    return status == Z_STREAM_END && !stream.avail_in;
}

bool import_decode(const struct buffer *bytes, struct buffer *text, struct error *error)
{
    struct buffer decoded = {0};
    bool is_decoded = decode_text(bytes, &decoded, error);
    char *out = buffer_reserve(text, decoded.length);
    for (const char *at = decoded.length ? decoded.bytes : ""; *at; at++)
        if (*at != '\r' || at[1] != '\n')
            *out++ = *at == '\r' ? '\n' : *at;
    *out = '\0';
    text->length = (size_t)(out - text->bytes);
    free(decoded.bytes);
    return is_decoded;
}

xmlDoc *import_parse_xml(const struct buffer *text, struct error *error)
{
    /* Putting the blank lines after the declaration keeps the line numbers. */
    size_t blanks = strspn(text->bytes, " \t\r\n");
    const char *start = text->bytes + blanks,
               *end = text_starts_with(start, "<?xml") ? strstr(start, "?>") : NULL;
    const char *body = end ? end + 2 : start;
    struct buffer tidy = {0};
    buffer_add_bytes(&tidy, start, (size_t)(body - start));
    buffer_add_bytes(&tidy, text->bytes, blanks);
    buffer_add(&tidy, body);
    xmlDoc *document = xml_parse(&tidy, "UTF-8", error);
    free(tidy.bytes);
    return document;
}

char *lines_next(struct line_reader *lines)
{
    while (*lines->rest) {
        const char *start = lines->rest;
        size_t length = strcspn(start, "\n");
        lines->rest += length + (start[length] != '\0');
        lines->number++;
        while (length && strchr(" \t\r\f\v", start[length - 1]))
            length--;
        if (length) {
            lines->line.length = 0;
            buffer_add_bytes(&lines->line, start, length);
            return lines->line.bytes;
        }
    }
    return NULL;
}

bool lines_fail(const struct line_reader *lines, struct error *error, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    AUTO_FREE char *cause = text_vformat(pattern, arguments);
    va_end(arguments);
    return fail(error, "line %zu: %s", GREATER(lines->number, 1), cause);
}

void lines_free(struct line_reader *lines)
{
    free(lines->line.bytes);
}
