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

enum suspicion {
    INNOCENT,
    AMBIGUOUS, /* science uses the word too: --pass 2, --sig 0.5 */
    TELLING,
};

static enum suspicion suspicion_of(const char *name, size_t length)
{
    static const char *const anywhere[] = {"password",   "passwd",  "passphrase",
                                           "secretkey",  "apikey",  "accesskey",
                                           "credential", "secret ", "precondition transports"};
    static const char *const whole_words[] = {"pass",   "pw",        "auth", "authorization", "jwt",
                                              "cookie", "signature", "sig",  "bearer"};
    size_t macro = text_starts_with(name, "-D") ? 2 : 0;
    AUTO_FREE char *words = words_of(name + macro, length - macro);
    const char *last = strrchr(words, ' ') ? strrchr(words, ' ') + 1 : words;
    /* These say where a credential is, or that there is none. */
    if (text_is_one_of(last, "file path dir") || text_starts_with(name, "--no-"))
        return INNOCENT;
    bool is_telling = text_ends_with(words, "secret") || text_ends_with(words, "secrets");
    for (size_t i = 0; i < COUNT_OF(anywhere); i++)
        is_telling |= strstr(words, anywhere[i]) != NULL;
    if (is_telling)
        return TELLING;

    /* Alone, these two mean something only as options: PWD is a directory. */
    bool is_ambiguous = text_is_one_of(last, "key pwd") && (last > words || name[0] == '-');
    is_ambiguous |= text_ends_with(words, "token") || strstr(words, "token ");
    for (size_t i = 0; i < COUNT_OF(whole_words); i++)
        is_ambiguous |= text_is_one_of(whole_words[i], words);
    return is_ambiguous ? AMBIGUOUS : INNOCENT;
}

/* A switch, a small whole number or a fraction. */
static bool is_plain_setting(const char *text, size_t length)
{
    AUTO_FREE char *value = text_copy_bytes(text, length);
    bool is_numeric = !value[strspn(value, "0123456789.+-eE")];
    return (is_numeric && (length <= 3 || strpbrk(value, ".-"))) ||
           text_is_one_of(value, "on off yes no true false none");
}

static bool is_secret(enum suspicion suspicion, const char *value, size_t length)
{
    return length &&
           (suspicion == TELLING || (suspicion == AMBIGUOUS && !is_plain_setting(value, length)));
}

/* After a name that may take no value. A generated password can begin with a dash, but is long. */
static bool is_next_option(const char *word, size_t length)
{
    return word[0] == '-' && (word[1] == '-' || length < 12);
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

bool is_postgresql_url(const char *text)
{
    return text_starts_with(text, "postgresql://") || text_starts_with(text, "postgres://");
}

/* The same for a database, where a password may hold anything at all, even blanks. */
static size_t database_user_length(const char *text)
{
    const char *at = memrchr(text, '@', strcspn(text, "\n"));
    return at && memchr(text, ':', (size_t)(at - text)) ? (size_t)(at - text)
                                                        : user_information_length(text);
}

/* If a secret follows the name, adds the joint and a mask. Returns what is still to be read. */
static const char *skip_value(const char *name, const char *after, struct buffer *result)
{
    size_t joint = strspn(after, "\"'");
    bool is_pair = after[joint] == '=' || after[joint] == ':';
    bool takes_next_word = (name[0] == '-' && name[1] != 'D') || text_starts_with(name, "Bearer ");
    if (!is_pair && !(takes_next_word && after[joint] == ' '))
        return after;
    enum suspicion suspicion = suspicion_of(name, (size_t)(after - name));
    if (suspicion == INNOCENT)
        return after;
    bool is_header = after[joint] == ':' && after[joint + 1] == ' ';
    joint += 1 + strspn(after + joint + 1, " ");
    char quote[2] = {0};
    if (after[joint] == '"' || after[joint] == '\'')
        quote[0] = after[joint++];
    const char *value = after + joint;
    size_t length = strcspn(value, *quote ? quote : is_header ? "\"'\n" : " \t\n&");
    if (!is_secret(suspicion, value, length) || (!is_pair && is_next_option(value, length)))
        return after;
    buffer_add_bytes(result, after, joint);
    buffer_add(result, MASK);
    return value + length;
}

char *mask_text(const char *text)
{
    struct buffer result = {0};
    for (const char *word = text; *text;) {
        size_t length = strspn(text, name_characters);
        word = length ? text : word;
        if (text_starts_with(text, "://")) {
            length = (is_postgresql_url(word) ? database_user_length
                                              : user_information_length)(text + 3);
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
            text = text_starts_with(after, "://") ? after : skip_value(text, after, &result);
        }
    }
    return buffer_take(&result);
}

char *mask_urls(const char *text)
{
    const char *start = strstr(text, "://");
    if (!start)
        return text_copy(text);
    while (start > text && strchr(name_characters, start[-1]))
        start--;
    AUTO_FREE char *rest = mask_text(start);
    return text_format("%.*s%s", (int)(start - text), text, rest);
}

char *mask_value(const char *name, const char *value)
{
    bool is_whole = is_secret(suspicion_of(name, strlen(name)), value, strlen(value));
    return is_whole ? text_copy(MASK) : mask_text(value);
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

/* The word before an argument, if it can be the name of which that is the value; else "". */
static const char *name_before(char *const *arguments, size_t at)
{
    const char *word = at ? arguments[at - 1] : "";
    /* A program, a macro, a file, and the variable that mpirun -x passes on take no value. */
    bool stands_alone = (at == 1 && word[0] != '-') || text_starts_with(word, "-D") ||
                        (at > 1 && text_is_one_of(arguments[at - 2], "-x -D -U"));
    const char *characters = word[0] == '-' ? name_characters : ALPHANUMERIC "_-";
    return stands_alone || word[strspn(word, characters)] ? "" : word;
}

static char *mask_argument(const char *previous, const char *argument)
{
    size_t length = strlen(argument);
    if (is_secret(suspicion_of(previous, strlen(previous)), argument, length) &&
        !is_next_option(argument, length))
        return text_copy(MASK);
    const char *colon = strchr(argument, ':');
    if (colon && text_is_one_of(previous, "-u --user"))
        return text_format("%.*s:" MASK, (int)(colon - argument), argument);

    size_t name = strspn(argument, name_characters);
    if (argument[name] == '=' &&
        is_secret(suspicion_of(argument, name), argument + name + 1, length - name - 1))
        return text_format("%.*s=" MASK, (int)name, argument);
    return mask_text(argument);
}

char *mask_command(char *const *arguments, size_t count)
{
    struct buffer command = {0};
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *masked = mask_argument(name_before(arguments, i), arguments[i]);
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
