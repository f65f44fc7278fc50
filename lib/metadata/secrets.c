#include "metadata/secrets.h"

#include <string.h>

#define MASK "***"
#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

static const char name_characters[] = ALPHANUMERIC "_-.";

/* The name in lower case, with a blank between its words: "apiKey" and "API_KEY" are "api key". */
static char *words_of(const char *name, size_t length)
{
    struct buffer words = {0};
    for (size_t i = 0; i < length; i++) {
        char c = name[i];
        bool is_upper = c >= 'A' && c <= 'Z';
        if (is_upper && i && name[i - 1] >= 'a' && name[i - 1] <= 'z')
            buffer_add_char(&words, ' ');
        if (is_upper)
            c += 'a' - 'A';
        buffer_add_char(&words, (char)(c >= 'a' && c <= 'z' ? c : ' '));
    }
    return text_trim(buffer_take(&words));
}

static bool is_telling(const char *name, size_t length)
{
    static const char *const anywhere[] = {"password", "passwd",    "passphrase",   "secret",
                                           "apikey",   "accesskey", "precondition", "credential"};
    static const char *const whole_words[] = {"pass",   "pw",        "auth", "authorization", "jwt",
                                              "cookie", "signature", "sig",  "bearer"};
    AUTO_FREE char *words = words_of(name, length);
    bool telling = text_ends_with(words, " key") || text_ends_with(words, " pwd") ||
                   text_ends_with(words, "token") || strstr(words, "token ");
    for (size_t i = 0; i < COUNT_OF(anywhere); i++)
        telling |= strstr(words, anywhere[i]) != NULL;
    for (size_t i = 0; i < COUNT_OF(whole_words); i++)
        telling |= text_is_one_of(whole_words[i], words);
    /* Alone, these are telling only as options. */
    return telling || (name[0] == '-' && text_is_one_of(words, "key pwd"));
}

static bool is_known_token(const char *word, size_t length)
{
    static const char *const prefixes[] = {"ghp_",   "gho_",  "ghs_",  "ghu_", "github_pat_",
                                           "glpat-", "xoxb-", "xoxp-", "sk-",  "hf_",
                                           "AKIA",   "ASIA",  "AIza",  "eyJ"};
    for (size_t i = 0; length >= 20 && i < COUNT_OF(prefixes); i++)
        if (text_starts_with(word, prefixes[i]) && strspn(word, ALPHANUMERIC "_-") >= 16)
            return true;
    return false;
}

/* The length of "user:password" in the text after "://", or 0. */
static size_t user_information_length(const char *text)
{
    enum {
        LONGEST = 4096
    };
    AUTO_FREE char *authority = text_copy_bytes(text, strnlen(text, LONGEST));
    /* People leave a slash in a password unescaped, so one ends the search only after a port. */
    size_t host = strcspn(authority, ":/ \t\n");
    const char *after = authority + host + (authority[host] == ':');
    size_t digits = strspn(after, "0123456789");
    bool has_password = authority[host] == ':' && !(digits && after[digits] == '/');
    size_t length = strcspn(authority, has_password ? " \t\n" : "/ \t\n");
    const char *at = memrchr(authority, '@', length);
    return at ? (size_t)(at - authority) : 0;
}

/* Copies what joins a telling name to its value, and returns the text after the value. */
static const char *skip_value(const char *name, const char *after, struct buffer *result)
{
    size_t joint = strspn(after, "\"'");
    bool is_pair = after[joint] == '=' || after[joint] == ':';
    bool takes_next_word = name[0] == '-' || text_starts_with(name, "Bearer ");
    if (!is_pair && !(takes_next_word && after[joint] == ' '))
        return after;
    bool is_header = after[joint] == ':' && after[joint + 1] == ' ';
    joint += 1 + strspn(after + joint + 1, " ");
    char quote[2] = {0};
    if (after[joint] == '"' || after[joint] == '\'')
        quote[0] = after[joint++];
    size_t length = strcspn(after + joint, *quote ? quote : is_header ? "\"'\n" : " \t\n&");
    buffer_add_bytes(result, after, joint);
    buffer_add(result, length ? MASK : "");
    return after + joint + length;
}

char *mask_text(const char *text)
{
    struct buffer result = {0};
    while (*text) {
        size_t length = strspn(text, name_characters);
        if (text_starts_with(text, "://")) {
            length = user_information_length(text + 3);
            buffer_add(&result, length ? "://" MASK : "://");
            text += 3 + length;
        } else if (length == 0) {
            buffer_add_char(&result, *text++);
        } else if (is_known_token(text, length)) {
            buffer_add(&result, MASK);
            text += length;
        } else {
            buffer_add_bytes(&result, text, length);
            const char *after = text + length;
            bool may_have_value = *after && strchr("=:\"' ", *after) && after[1] != '/';
            if (*after == '=' || may_have_value)
                after = is_telling(text, length) ? skip_value(text, after, &result) : after;
            text = after;
        }
    }
    return buffer_take(&result);
}

char *mask_value(const char *name, const char *value)
{
    return *value && is_telling(name, strlen(name)) ? text_copy(MASK) : mask_text(value);
}

static void add_quoted(struct buffer *command, const char *word)
{
    if (*word && !word[strspn(word, ALPHANUMERIC "_-.,:=/+@%")]) {
        buffer_add(command, word);
        return;
    }
    buffer_add_char(command, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            buffer_add(command, "'\\'");
        buffer_add_char(command, *word);
    }
    buffer_add_char(command, '\'');
}

static char *mask_argument(const char *previous, const char *argument)
{
    size_t previous_length = strspn(previous, name_characters);
    bool follows_name = !previous[previous_length] && !strchr(previous, '.');
    if (follows_name && is_telling(previous, previous_length))
        return text_copy(MASK);
    const char *colon = strchr(argument, ':');
    if (colon && text_is_one_of(previous, "-u --user"))
        return text_format("%.*s:" MASK, (int)(colon - argument), argument);

    size_t name = strspn(argument, name_characters);
    if (argument[name] == '=' && is_telling(argument, name))
        return text_format("%.*s=" MASK, (int)name, argument);
    return mask_text(argument);
}

char *mask_command(char *const *arguments, size_t count)
{
    struct buffer command = {0};
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *masked = mask_argument(i > 1 ? arguments[i - 1] : "", arguments[i]);
        if (i)
            buffer_add_char(&command, ' ');
        add_quoted(&command, masked);
    }
    return buffer_take(&command);
}

strings_t command_words(const char *command)
{
    strings_t words = {0};
    while (*command) {
        struct buffer word = {0};
        for (bool is_quoted = false; *command && (is_quoted || *command != ' '); command++) {
            if (*command == '\'')
                is_quoted = !is_quoted;
            else if (*command == '\\' && !is_quoted && command[1])
                buffer_add_char(&word, *++command);
            else
                buffer_add_char(&word, *command);
        }
        *ARRAY_ADD(words) = buffer_take(&word);
        command += *command == ' ';
    }
    return words;
}
