#include "metadata/command_words.h"

#include "metadata/secret_names.h"

#include <string.h>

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

char *command_text(const strings_t *words)
{
    struct buffer command = {0};
    FOR_EACH (word, *words) {
        if (word > words->items)
            buffer_add_char(&command, ' ');
        add_quoted(&command, *word);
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
