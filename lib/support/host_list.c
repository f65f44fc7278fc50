#include "support/host_list.h"

#include <string.h>

static const char digits[] = "0123456789";
enum {
    MOST_DIGITS = 9,
    LONGEST_NAME = 255
};

/* A name split around its last number: "n" 7 ".site", of width 3, is "n007.site". */
struct numbered {
    const char *name, *suffix;
    int prefix_length, width; /* the width is 0 if there is no number */
    unsigned long number;
};

static struct numbered split_name(const char *name)
{
    size_t end = strlen(name);
    while (end && !strchr(digits, name[end - 1]))
        end--;
    size_t start = end;
    while (start && end - start < MOST_DIGITS && strchr(digits, name[start - 1]))
        start--;
    return (struct numbered){name, name + end, (int)start, (int)(end - start),
                             end ? strtoul(name + start, NULL, 10) : 0};
}

static bool in_one_family(const struct numbered *a, const char *name)
{
    struct numbered b = split_name(name);
    return a->width && b.width && a->prefix_length == b.prefix_length &&
           strncmp(a->name, name, (size_t)b.prefix_length) == 0 && text_equal(a->suffix, b.suffix);
}

static char *name_with(const struct numbered *family, unsigned long number)
{
    return text_format("%.*s%0*lu%s", family->prefix_length, family->name, family->width, number,
                       family->suffix);
}

static void add_ranges(struct buffer *text, char *const *names, size_t count)
{
    for (size_t i = 0, length; i < count; i += length) {
        struct numbered first = split_name(names[i]);
        for (length = 1; i + length < count; length++) {
            AUTO_FREE char *next = name_with(&first, first.number + length);
            if (!text_equal(next, names[i + length]))
                break;
        }
        buffer_printf(text, "%s%0*lu", i ? "," : "", first.width, first.number);
        if (length > 1)
            buffer_printf(text, "-%0*lu", first.width, first.number + length - 1);
    }
}

char *host_list_text(const strings_t *names)
{
    struct buffer text = {0};
    for (size_t i = 0, count; i < names->count; i += count) {
        struct numbered first = split_name(names->items[i]);
        for (count = 1; i + count < names->count; count++)
            if (!in_one_family(&first, names->items[i + count]))
                break;
        buffer_add(&text, i ? "," : "");
        if (count == 1) {
            buffer_add(&text, first.name);
            continue;
        }
        buffer_printf(&text, "%.*s[", first.prefix_length, first.name);
        add_ranges(&text, &names->items[i], count);
        buffer_printf(&text, "]%s", first.suffix);
    }
    return buffer_take(&text);
}

static bool expand_ranges(char *ranges, struct numbered *family, strings_t *names)
{
    while (ranges) {
        char *last_text = strsep(&ranges, ",");
        const char *first_text = strsep(&last_text, "-");
        uint64_t first, last;
        if (!parse_unsigned(first_text, &first) || strlen(first_text) > MOST_DIGITS ||
            !parse_unsigned(last_text ? last_text : first_text, &last) || last < first ||
            last - first >= HOST_LIMIT - names->count)
            return false;
        family->width = (int)strlen(first_text);
        for (uint64_t number = first; number <= last; number++) {
            AUTO_FREE char *name = name_with(family, number);
            strings_add(names, name);
        }
    }
    return true;
}

bool host_list_parse(const char *text, strings_t *names)
{
    do {
        size_t prefix = strcspn(text, ",[]");
        if (prefix > LONGEST_NAME || names->count >= HOST_LIMIT)
            return false;
        if (text[prefix] != '[') {
            AUTO_FREE char *name = text_copy_bytes(text, prefix);
            if (!prefix)
                return false;
            strings_add(names, name);
            text += prefix;
            continue;
        }
        const char *open = text + prefix, *close = strchr(open, ']');
        if (!close)
            return false;
        AUTO_FREE char *ranges = text_copy_bytes(open + 1, (size_t)(close - open - 1));
        AUTO_FREE char *suffix = text_copy_bytes(close + 1, strcspn(close + 1, ",[]"));
        struct numbered family = {.name = text, .suffix = suffix, .prefix_length = (int)prefix};
        if (strlen(suffix) > LONGEST_NAME || !expand_ranges(ranges, &family, names))
            return false;
        text = close + 1 + strlen(suffix);
    } while (*text == ',' && *++text);
    return !*text;
}
