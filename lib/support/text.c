#include "support/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

char *buffer_reserve(struct buffer *buffer, size_t more)
{
    size_t needed = buffer->length + more + 1;
    if (needed > buffer->capacity) {
        size_t capacity = GREATER(needed, 2 * buffer->capacity + 32);
        buffer->bytes = reallocate(buffer->bytes, capacity, 1);
        buffer->capacity = capacity;
    }
    return buffer->bytes + buffer->length;
}

void buffer_add_bytes(struct buffer *buffer, const void *bytes, size_t length)
{
    char *end = buffer_reserve(buffer, length);
    if (length)
        memcpy(end, bytes, length);
    end[length] = '\0';
    buffer->length += length;
}

void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_add_bytes(buffer, text, strlen(text));
}

void buffer_add_char(struct buffer *buffer, char c)
{
    buffer_add_bytes(buffer, &c, 1);
}

static void buffer_vprintf(struct buffer *buffer, const char *pattern, va_list arguments)
{
    enum {
        USUALLY_ENOUGH = 96
    };
    va_list again;
    va_copy(again, arguments);
    char *end = buffer_reserve(buffer, USUALLY_ENOUGH);
    int length = vsnprintf(end, USUALLY_ENOUGH + 1, pattern, arguments);
    if (length > USUALLY_ENOUGH)
        vsnprintf(buffer_reserve(buffer, (size_t)length), (size_t)length + 1, pattern, again);
    va_end(again);
    buffer->length += (size_t)GREATER(length, 0);
    buffer->bytes[buffer->length] = '\0';
}

void buffer_printf(struct buffer *buffer, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    buffer_vprintf(buffer, pattern, arguments);
    va_end(arguments);
}

void buffer_add_number(struct buffer *buffer, double number)
{
    if (!isfinite(number)) {
        buffer_add(buffer, isnan(number) ? "NaN" : number > 0 ? "INF" : "-INF");
        return;
    }
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    buffer_add(buffer, text);
}

char *buffer_take(struct buffer *buffer)
{
    char *text = buffer->bytes ? buffer->bytes : allocate(1, 1);
    text[buffer->length] = '\0';
    *buffer = (struct buffer){0};
    return text;
}

char *text_copy_bytes(const char *bytes, size_t length)
{
    return memcpy(allocate(length + 1, 1), bytes, length);
}

char *text_copy(const char *text)
{
    return text_copy_bytes(text, strlen(text));
}

char *text_vformat(const char *pattern, va_list arguments)
{
    struct buffer buffer = {0};
    buffer_vprintf(&buffer, pattern, arguments);
    return buffer_take(&buffer);
}

char *text_format(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *text = text_vformat(pattern, arguments);
    va_end(arguments);
    return text;
}

bool text_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    for (; *prefix && *text == *prefix; prefix++)
        text++;
    return !*prefix;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

bool text_is_one_of(const char *word, const char *words)
{
    size_t length = strlen(word);
    while (*words) {
        size_t span = strcspn(words, " ");
        if (span == length && memcmp(words, word, length) == 0)
            return true;
        words += span + (words[span] == ' ');
    }
    return false;
}

int word_number(const char *word, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (text_equal(word, words[i]))
            return i;
    return -1;
}

char *text_trim(char *text)
{
    static const char blanks[] = " \t\r\n";
    size_t start = strspn(text, blanks), end = strlen(text);
    while (end > start && strchr(blanks, text[end - 1]))
        end--;
    memmove(text, text + start, end - start);
    text[end - start] = '\0';
    return text;
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void strings_add(strings_t *list, const char *text)
{
    char *copy = text_copy(text);
    *ARRAY_ADD(*list) = copy;
}

void strings_add_once(strings_t *list, const char *text)
{
    if (!strings_contain(list, text))
        strings_add(list, text);
}

bool strings_contain(const strings_t *list, const char *text)
{
    FOR_EACH (item, *list)
        if (text_equal(*item, text))
            return true;
    return false;
}

static int compare_strings(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(strings_t *list)
{
    ARRAY_SORT(*list, compare_strings);
}

char *strings_join(const strings_t *list, const char *separator)
{
    struct buffer joined = {0};
    FOR_EACH (item, *list) {
        if (item != list->items)
            buffer_add(&joined, separator);
        buffer_add(&joined, *item);
    }
    return buffer_take(&joined);
}

void strings_free(strings_t *list)
{
    FOR_EACH (item, *list)
        free(*item);
    ARRAY_FREE(*list);
}

strings_t text_split(const char *text, const char *separators)
{
    strings_t pieces = {0};
    while (text && *text) {
        size_t length = strcspn(text, separators);
        AUTO_FREE char *piece = text_trim(text_copy_bytes(text, length));
        if (*piece)
            strings_add(&pieces, piece);
        text += length + (text[length] != '\0');
    }
    return pieces;
}

/* Returns the first character after the digits, or NULL if there is none or they overflow. */
static const char *parse_digits(const char *text, uint64_t *value)
{
    if (!text || *text < '0' || *text > '9')
        return NULL;
    uint64_t sum = 0;
    for (; *text >= '0' && *text <= '9'; text++)
        if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, *text - '0', &sum))
            return NULL;
    *value = sum;
    return text;
}

bool parse_unsigned(const char *text, uint64_t *value)
{
    uint64_t parsed;
    const char *end = parse_digits(text, &parsed);
    if (!end || *end)
        return false;
    *value = parsed;
    return true;
}

bool parse_signed(const char *text, int64_t *value)
{
    bool negative = text && *text == '-';
    uint64_t size;
    if (!parse_unsigned(negative ? text + 1 : text, &size) || size > (uint64_t)INT64_MAX + negative)
        return false;
    *value = (int64_t)(negative ? 0 - size : size);
    return true;
}

bool parse_number(const char *text, double *value)
{
    if (!text || !*text ||
        (text[strspn(text, "0123456789+-.eE")] && !text_is_one_of(text, "NaN INF -INF")))
        return false;
    char *end;
    *value = strtod(text, &end);
    return !*end;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    static const char units[] = "KMGkmg";
    uint64_t count;
    const char *end = parse_digits(text, &count);
    if (!end)
        return false;
    const char *unit = *end ? strchr(units, *end) : NULL;
    unsigned shift = unit ? 10 * (unsigned)((unit - units) % 3 + 1) : 0;
    if (end[unit != NULL] || count > UINT64_MAX >> shift)
        return false;
    *bytes = count << shift;
    return true;
}

size_t utf8_decode(const char *text, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char lead = (unsigned char)*text;
    if (lead < 0x80) {
        *code_point = lead;
        return 1;
    }
    if (lead < 0xc0 || lead >= 0xf8)
        return 0;
    size_t length = 2 + (size_t)(lead >= 0xe0) + (size_t)(lead >= 0xf0);
    uint32_t value = lead & (0xffU >> (length + 1));
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = value >= 0xd800 && value <= 0xdfff;
    if (value < smallest[length] || value > 0x10ffff || is_surrogate)
        return 0;
    *code_point = value;
    return length;
}

static bool is_printable(uint32_t c, enum line_breaks breaks)
{
    if (c == '\t' || c == '\n' || c == '\r')
        return breaks == KEEP_LINE_BREAKS;
    bool is_control = c < 0x20 || (c >= 0x7f && c < 0xa0);
    bool reorders_text = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    bool is_barred_from_xml = c == 0xfffe || c == 0xffff;
    return !is_control && !reorders_text && !is_barred_from_xml;
}

char *text_printable(const char *text, enum line_breaks breaks)
{
    struct buffer result = {0};
    const char *run = text;
    while (*text) {
        if (*text >= ' ' && *text <= '~') {
            text++;
            continue;
        }
        uint32_t c;
        size_t length = utf8_decode(text, &c);
        if (length && is_printable(c, breaks)) {
            text += length;
            continue;
        }
        buffer_add_bytes(&result, run, (size_t)(text - run));
        buffer_printf(&result, "\\x%02x", (unsigned char)*text);
        run = ++text;
    }
    buffer_add(&result, run);
    return buffer_take(&result);
}

char *text_hex(const void *bytes, size_t length)
{
    char *hex = allocate(2 * length + 1, 1);
    for (size_t i = 0; i < 2 * length; i++)
        hex[i] = "0123456789abcdef"[((const uint8_t *)bytes)[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
    return hex;
}

/* FNV-1a with a final mix. File names contain it, so it must not change. */
uint64_t hash_bytes(const void *bytes, size_t length)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

uint64_t hash_text(const char *text)
{
    return hash_bytes(text, strlen(text));
}
