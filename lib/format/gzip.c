#include "format/gzip.h"

#define ZLIB_CONST
#include <string.h>
#include <zlib.h>

enum {
    GZIP_WRAPPER = 16,
    LONG_STRETCH = 512,
    STEP = 1 << 28
};

static size_t plausible_size(size_t packed_size)
{
    return ((size_t)16 << 20) + 100 * packed_size;
}

static size_t bytes_left(const z_stream *stream, const struct buffer *input)
{
    return input->length - (size_t)((const char *)stream->next_in - input->bytes);
}

/* zlib counts in 32 bits, so a large buffer passes in steps. */
static int pump(z_stream *stream, int (*step)(z_stream *, int), int last_flush,
                const struct buffer *input, struct buffer *output)
{
    size_t left = bytes_left(stream, input);
    size_t room = LESSER(GREATER(input->length, output->length) + 4096, STEP);
    stream->avail_in = (uInt)LESSER(left, STEP);
    stream->next_out = (Bytef *)buffer_reserve(output, room);
    stream->avail_out = (uInt)room;
    int status = step(stream, left <= STEP ? last_flush : Z_NO_FLUSH);
    output->length += room - stream->avail_out;
    output->bytes[output->length] = '\0';
    return status;
}

/* Where the first long stretch without a letter starts, or 0. Words and figures pack better with a
 * Huffman code each, and zlib would give a short text only one. */
static size_t start_of_figures(const struct buffer *text)
{
    size_t start = 0;
    for (size_t at = 0; at < text->length; at++) {
        if ((unsigned char)text->bytes[at] >= 'A')
            start = at + 1;
        else if (at - start == LONG_STRETCH)
            return start;
    }
    return 0;
}

static struct buffer pack_with(const struct buffer *text, int strategy)
{
    /* A small window is quicker to clear, and a low level quicker on a huge profile. */
    bool is_small = text->length < 1 << 13;
    int level = text->length < 1 << 20 ? Z_BEST_COMPRESSION : 3;
    z_stream stream = {.next_in = (const Bytef *)text->bytes};
    if (deflateInit2(&stream, level, Z_DEFLATED, GZIP_WRAPPER + (is_small ? 13 : MAX_WBITS),
                     is_small ? 6 : 8, strategy) != Z_OK)
        out_of_memory();
    struct buffer packed = {0}, words = *text;
    words.length = is_small ? start_of_figures(text) : 0;
    if (words.length)
        pump(&stream, deflate, Z_BLOCK, &words, &packed);
    while (pump(&stream, deflate, Z_FINISH, text, &packed) == Z_OK)
        continue;
    deflateEnd(&stream);
    return packed;
}

struct buffer gzip_pack(const struct buffer *text)
{
    /* Z_FILTERED suits digits, where short matches are chance. */
    struct buffer packed = pack_with(text, Z_FILTERED);
    if (text->length <= plausible_size(packed.length))
        return packed;
    free(packed.bytes);
    return pack_with(text, Z_HUFFMAN_ONLY);
}

static bool starts_a_member(const void *bytes, size_t length)
{
    return length >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

static bool inflate_all(const struct buffer *packed, size_t limit, bool may_have_several_members,
                        struct buffer *text, struct error *error)
{
    z_stream stream = {.next_in = (const Bytef *)packed->bytes};
    if (inflateInit2(&stream, GZIP_WRAPPER + MAX_WBITS) != Z_OK)
        out_of_memory();
    int status = Z_OK;
    while (status == Z_OK && text->length <= limit) {
        status = pump(&stream, inflate, Z_NO_FLUSH, packed, text);
        if (status == Z_STREAM_END && may_have_several_members &&
            starts_a_member(stream.next_in, bytes_left(&stream, packed)))
            status = inflateReset(&stream);
    }

    bool is_whole = true;
    if (text->length > limit)
        is_whole = fail(error, "unpacks to more than the limit of %zu bytes", limit);
    else if (status == Z_BUF_ERROR)
        is_whole = fail(error, "truncated: the compressed data ends early");
    else if (status != Z_STREAM_END)
        is_whole = fail(error, "corrupt: %s", stream.msg ? stream.msg : zError(status));
    else if (bytes_left(&stream, packed))
        is_whole = fail(error, "corrupt: bytes follow the compressed data");
    inflateEnd(&stream);
    return is_whole;
}

bool gzip_unpack(const struct buffer *packed, size_t limit, struct buffer *text,
                 struct error *error)
{
    if (packed->length == 0)
        return fail(error, "truncated: the file is empty");
    if (packed->bytes[0] != '\x1f')
        return fail(error, "corrupt: not in gzip format");
    return inflate_all(packed, LESSER(limit, plausible_size(packed->length)), false, text, error);
}

bool gzip_unpack_foreign(const struct buffer *bytes, size_t limit, struct buffer *plain,
                         struct error *error)
{
    if (starts_a_member(bytes->bytes, bytes->length))
        return inflate_all(bytes, limit, true, plain, error);
    buffer_add_bytes(plain, bytes->length ? bytes->bytes : "", bytes->length);
    return true;
}
