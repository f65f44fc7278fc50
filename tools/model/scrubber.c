#include "model/scrubber.h"

#include <string.h>

#define REMOVED "[removed]"
#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

static const char path_enders[] = " \t\n:;,='\"()<>";

static bool is_alphanumeric(char c)
{
    return c && strchr(ALPHANUMERIC, c);
}

static void learn(struct scrubber *scrubber, const char *name)
{
    if (!name[strspn(name, ALPHANUMERIC "-")])
        index_add_text(&scrubber->names, name);
    else
        strings_add_once(&scrubber->phrases, name);
}

static void learn_host(struct scrubber *scrubber, const char *host)
{
    AUTO_FREE char *short_name = text_copy_bytes(host, strcspn(host, "."));
    learn(scrubber, short_name);
    if (host[strlen(short_name)])
        learn(scrubber, host + strlen(short_name) + 1);
}

struct scrubber scrubber_for(const struct record *record)
{
    struct scrubber scrubber = {0};
    const char *application = terms_value(&record->terms, "application.name");
    FOR_EACH (term, record->terms) {
        bool is_host = text_is_one_of(term->key, "build.host system.machine");
        bool is_name =
            text_starts_with(term->key, "user.") ||
            text_is_one_of(term->key, "executable.owner scheduler.job_id scheduler.job_name "
                                      "scheduler.account data.contact data.trial_id "
                                      "scheduler.scheduler_parameters.node_list");
        /* Known whole, a directory goes even if it has blanks, or is the end of a path. */
        is_name |= text_is_one_of(term->key, "run.directory data.location");
        /* A job is often named after its program, and a short job id is just a number. */
        bool is_telling =
            !text_equal(term->value, application) && strlen(term->value) > 1 &&
            (strlen(term->value) > 3 || term->value[strspn(term->value, "0123456789")]);
        if (is_host)
            learn_host(&scrubber, term->value);
        else if (is_name && is_telling)
            learn(&scrubber, term->value);
    }
    FOR_EACH (node, record->nodes)
        learn_host(&scrubber, node->name);
    return scrubber;
}

/* The length of the longest known name at the start of a word, or 0. */
static size_t name_length(const struct scrubber *scrubber, const char *text)
{
    size_t longest = 0, most = LESSER(strspn(text, ALPHANUMERIC "-"), 255);
    for (size_t length = 1; length <= most; length++)
        if (!is_alphanumeric(text[length]) &&
            index_find(&scrubber->names, text, length) != INDEX_ABSENT)
            longest = length;
    FOR_EACH (phrase, scrubber->phrases)
        if (text_starts_with(text, *phrase) && !is_alphanumeric(text[strlen(*phrase)]))
            longest = GREATER(longest, strlen(*phrase));
    return longest;
}

static char *without_names(const struct scrubber *scrubber, const char *text)
{
    struct buffer result = {0};
    while (*text) {
        size_t length = name_length(scrubber, text);
        if (length) {
            buffer_add(&result, REMOVED);
        } else {
            length = GREATER(strspn(text, ALPHANUMERIC), 1);
            buffer_add_bytes(&result, text, length);
        }
        text += length;
    }
    return buffer_take(&result);
}

/* Inside quotes, or in text that is one path, a blank does not end it. */
static size_t word_length(const char *text, const char *whole)
{
    bool is_rooted = *text == '/' || text_starts_with(text, REMOVED "/");
    if (text == whole && is_rooted && !strpbrk(text, ":;") && !strstr(text, " -") &&
        !strstr(text, " /"))
        return strlen(text);
    bool is_quoted = text > whole && text[-1] == '\'' && strchr(text, '\'') &&
                     (text - 1 == whole || text[-2] == ' ');
    return strcspn(text, is_quoted ? "'" : path_enders);
}

static char *without_paths(const char *text)
{
    struct buffer result = {0};
    for (const char *at = text; *at;) {
        size_t length = GREATER(word_length(at, text), 1);
        const char *slash = memrchr(at, '/', length), *end = at + length;
        if (slash) {
            /* Keep the option of -I/some/path and '--in=/some path'. */
            size_t kept = *at == '-' && slash > at + 1 ? 2 : 0, option = strcspn(at, "=/");
            buffer_add_bytes(&result, at, kept && at[option] == '=' ? option + 1 : kept);
            at = slash + 1;
        }
        buffer_add_bytes(&result, at, (size_t)(end - at));
        at = end;
    }
    return buffer_take(&result);
}

char *scrub(const struct scrubber *scrubber, const char *text)
{
    /* Names go first: in -I/home/ann, the name is a word only while the path is there. */
    AUTO_FREE char *nameless = without_names(scrubber, text);
    return without_paths(nameless);
}

bool reveals(const struct scrubber *scrubber, const char *text)
{
    AUTO_FREE char *nameless = without_names(scrubber, text);
    /* One slash inside a word is a unit, as in "ns/day". */
    return !text_equal(nameless, text) || *text == '/' || strchr(text, '/') != strrchr(text, '/');
}

void scrubber_free(struct scrubber *scrubber)
{
    index_free(&scrubber->names);
    strings_free(&scrubber->phrases);
}
