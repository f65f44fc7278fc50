#include "formats/perfetto/protobuf.h"

#include "format/trace.h"

#include <endian.h>
#include <string.h>

enum wire_type {
    WIRE_VARINT,
    WIRE_FIXED64,
    WIRE_LENGTH,
};

/* A trace's numbers have the same form as varints. */
static void add_varint(struct buffer *out, uint64_t value)
{
    uint8_t *start = (uint8_t *)buffer_reserve(out, LONGEST_NUMBER);
    out->length += (size_t)(put_number(start, value) - start);
}

static void add_key(struct buffer *out, unsigned field, enum wire_type type)
{
    add_varint(out, field << 3 | type);
}

void proto_number(struct buffer *out, unsigned field, uint64_t value)
{
    add_key(out, field, WIRE_VARINT);
    add_varint(out, value);
}

void proto_fixed64(struct buffer *out, unsigned field, uint64_t value)
{
    add_key(out, field, WIRE_FIXED64);
    buffer_add_bytes(out, &(uint64_t){htole64(value)}, sizeof value);
}

void proto_text(struct buffer *out, unsigned field, const char *text)
{
    AUTO_FREE char *printable = text_printable(text, ESCAPE_LINE_BREAKS);
    add_key(out, field, WIRE_LENGTH);
    add_varint(out, strlen(printable));
    buffer_add(out, printable);
}

/* Leaves one byte for the length, which is nearly always enough. */
size_t proto_open(struct buffer *out, unsigned field)
{
    add_key(out, field, WIRE_LENGTH);
    add_varint(out, 0);
    return out->length;
}

void proto_close(struct buffer *out, size_t start)
{
    uint8_t digits[LONGEST_NUMBER];
    size_t length = out->length - start, more = (size_t)(put_number(digits, length) - digits) - 1;
    if (more) {
        buffer_reserve(out, more);
        memmove(out->bytes + start + more, out->bytes + start, length);
        out->length += more;
    }
    memcpy(out->bytes + start - 1, digits, more + 1);
}
