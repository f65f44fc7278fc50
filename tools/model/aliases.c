#include "model/aliases.h"

/* How many have wanted this alias, with the present one. */
static size_t claim(struct aliases *aliases, const char *kind, const char *alias)
{
    AUTO_FREE char *key = text_format("%s\n%s", kind, alias);
    return ++*INDEXED_BY_TEXT(aliases->claims, aliases->taken, key);
}

const char *alias_of(struct aliases *aliases, const struct scrubber *scrubber, const char *kind,
                     enum reveals reveals, const char *text)
{
    AUTO_FREE char *key = text_format("%s\n%s", kind, text);
    char **published = INDEXED_BY_TEXT(aliases->published, aliases->originals, key);
    if (*published)
        return *published;
    char *alias = scrub(scrubber, reveals, text);
    for (size_t number; (number = claim(aliases, kind, alias)) > 1;) {
        AUTO_FREE char *taken = alias;
        alias = text_format("%s~%zu", taken, number);
    }
    return *published = alias;
}

void aliases_free(struct aliases *aliases)
{
    index_free(&aliases->originals);
    index_free(&aliases->taken);
    strings_free(&aliases->published);
    ARRAY_FREE(aliases->claims);
}
