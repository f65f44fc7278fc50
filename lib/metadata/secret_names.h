/* What the name of an option, a variable or a key says of its value. Nothing here allocates. */
#pragma once

#include "support/text.h"

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define UPPER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define LETTERS UPPER_CASE LOWER_CASE
#define ALPHANUMERIC LETTERS DIGITS
#define NAME_CHARACTERS ALPHANUMERIC "_-."

enum suspicion {
    INNOCENT,
    LOGIN,      /* a password may follow the user: -u user1:x */
    ONE_LETTER, /* -p and its like, which mean many things */
    AMBIGUOUS,  /* science uses the word too: --pass 2, --sig 0.5 */
    TELLING,
};

enum suspicion suspicion_of(const char *name, size_t length);

/* A name in lower case, with a blank between its words: "apiKey" and "API_KEY" are "api key". Of a
 * very long name, the end. */
struct name_words {
    char text[128];
};

struct name_words words_of(const char *name, size_t length);
/* Whether it has one of the blank-separated `wanted`. */
bool has_word(const struct name_words *words, const char *wanted);

/* Whether a word reads as an option's name, as -pc_type does, and -pXk29fLq does not. */
bool is_option_name(const char *word, size_t length);
/* A switch, or numbers: "on", "-1.5e3", "64M", "4x2", "0,2,4". */
bool is_number_or_switch(const char *value, size_t length);

static inline bool is_among(char c, const char *characters)
{
    return c && __builtin_strchr(characters, c);
}

static inline char lower_case(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}
