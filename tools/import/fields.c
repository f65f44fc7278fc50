#include "import/fields.h"

#include <math.h>
#include <string.h>

#define BLANKS " \t\f"

enum {
    NUMBER_LIMIT = 64,
    NAME_LIMIT = 4096
};

char *fields_rest(char *row)
{
    return row + strspn(row, BLANKS);
}

char *field_word(char **row)
{
    char *word = fields_rest(*row), *end = word + strcspn(word, BLANKS);
    *row = *end ? end + 1 : end;
    *end = '\0';
    return word;
}

/* Copies the next field, or nothing if it is too long for a number, and returns its end. */
static char *peek(char *row, char copy[NUMBER_LIMIT])
{
    char *word = fields_rest(row);
    size_t length = strcspn(word, BLANKS), kept = length < NUMBER_LIMIT ? length : 0;
    memcpy(copy, word, kept);
    copy[kept] = '\0';
    return word + length;
}

bool field_count(char **row, uint64_t *count)
{
    char word[NUMBER_LIMIT];
    char *end = peek(*row, word);
    if (!parse_unsigned(word, count))
        return false;
    *row = end;
    return true;
}

bool field_number(char **row, double *number)
{
    char word[NUMBER_LIMIT];
    char *end = peek(*row, word);
    if (!parse_number(word, number) || !isfinite(*number) || *number < 0)
        return false;
    *row = end;
    return true;
}

char *bounded_name(const char *name)
{
    size_t length = strnlen(name, NAME_LIMIT);
    while (length && (name[length] & 0xc0) == 0x80)
        length--;
    return text_copy_bytes(name, length);
}
