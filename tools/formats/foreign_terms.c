#include "formats/foreign_terms.h"

#include <string.h>

char *foreign_key(const char *name, bool is_tau)
{
    for (size_t i = 0; i < dictionary_size; i++) {
        const char *pattern = dictionary[i].pattern;
        if (!text_equal(name, is_tau ? dictionary[i].tau : dictionary[i].perftrack))
            continue;
        if (text_starts_with(pattern, RANK_LIST) || !strpbrk(pattern, "[*"))
            return text_copy(pattern);
        if (list_prefix_length(pattern) && !text_starts_with(pattern, NODE_LIST))
            return item_key(pattern, 0);
    }
    return text_copy(name);
}

/* "24681184 kB" and "2445.406" for integers, and "2007-03-01T12:00:00" for times. */
static char *in_our_notation(const char *key_text, const char *value)
{
    struct key key;
    if (!key_parse(key_text, &key) || type_accepts(key.definition->type, value))
        return text_copy(value);
    char *unit;
    double number = strtod(value, &unit);
    bool is_plausible = unit != value && number >= 0 && number < 1e15;
    if (key.definition->type == TYPE_INTEGER && is_plausible &&
        (!*unit || !strcasecmp(unit, " kB")))
        return text_format("%.0f", *unit ? number * 1024 : number);
    return text_format("%s%s", value, key.definition->type == TYPE_TIME ? "Z" : "");
}

bool add_foreign_term(terms_t *terms, const char *key, const char *name, const char *value,
                      const xmlNode *element, struct error *error)
{
    AUTO_FREE char *trimmed = text_trim(text_copy(value));
    bool is_in_kilobytes = text_ends_with(name, "KB") && !text_equal(key, name);
    AUTO_FREE char *with_unit = text_format("%s%s", trimmed, is_in_kilobytes ? " kB" : "");
    AUTO_FREE char *ours = in_our_notation(key, with_unit);
    AUTO_FREE char *custom = text_format("custom.%s", name);
    return terms_add_user(terms, key, ours, TYPE_TEXT, error) ||
           (*name && terms_add_user(terms, custom, trimmed, TYPE_TEXT, error)) ||
           xml_fail(error, element, "%s", error->text);
}

char *tidy_key(char *key)
{
    for (char *at = key; (at = strstr(at, "\xc2\xa0"));) {
        *at = ' ';
        memmove(at + 1, at + 2, strlen(at + 2) + 1);
    }
    return text_trim(key);
}
