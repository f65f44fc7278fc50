#include "metadata/terms.h"

#include "metadata/secrets.h"
#include "support/index.h"

#include <inttypes.h>
#include <string.h>

const char *const origin_names[] = {"process", "command", "user", NULL};

static char *storable_value(const char *raw)
{
    char *value = text_printable(raw, KEEP_LINE_BREAKS);
    size_t length = strlen(value), kept = TERM_VALUE_LIMIT - 64;
    if (length <= TERM_VALUE_LIMIT)
        return value;
    while ((value[kept] & 0xc0) == 0x80)
        kept--;
    AUTO_FREE char *whole = value;
    return text_format("%.*s [cut: %zu more bytes]", (int)kept, whole, length - kept);
}

bool term_check(struct term *term)
{
    AUTO_FREE char *raw_key = term->key;
    AUTO_FREE char *raw_value = term->value;
    term->key = text_printable(raw_key, ESCAPE_LINE_BREAKS);
    term->value = storable_value(raw_value);

    struct key key;
    if (strlen(term->key) > TERM_KEY_LIMIT || !key_parse(term->key, &key) ||
        text_starts_with(key.definition->pattern, NODE_LIST))
        return false;
    if (!text_starts_with(term->key, "custom."))
        term->type = key.definition->type;
    return type_accepts(term->type, term->value) &&
           !(is_count(key.definition) && term->value[0] == '-');
}

static bool add_checked(terms_t *terms, const char *key, const char *value, enum term_type type,
                        enum origin origin)
{
    struct term term = {text_copy(key), text_copy(value), type, origin, {0}};
    if (!term_check(&term)) {
        term_free(&term);
        return false;
    }
    *ARRAY_ADD(*terms) = term;
    return true;
}

void terms_add(terms_t *terms, const char *key, const char *value)
{
    if (value && *value)
        add_checked(terms, key, value, TYPE_TEXT, FROM_PROCESS);
}

void terms_take(terms_t *terms, const char *key, char *value)
{
    terms_add(terms, key, value);
    free(value);
}

void terms_add_integer(terms_t *terms, const char *key, int64_t value)
{
    terms_take(terms, key, text_format("%" PRId64, value));
}

char *item_key(const char *pattern, size_t index)
{
    size_t prefix = list_prefix_length(pattern);
    return text_format("%.*s%zu%s", (int)prefix, pattern, index, pattern + prefix);
}

void terms_add_item(terms_t *terms, const char *pattern, size_t index, const char *value)
{
    AUTO_FREE char *key = item_key(pattern, index);
    terms_add(terms, key, value);
}

void terms_add_named(terms_t *terms, const char *pattern, const char *name, const char *value)
{
    AUTO_FREE char *key = text_format("%.*s%s", (int)strcspn(pattern, "*"), pattern, name);
    terms_add(terms, key, value);
}

void terms_add_list(terms_t *terms, const char *pattern, const strings_t *values)
{
    for (size_t i = 0; i < values->count; i++)
        terms_add_item(terms, pattern, i, values->items[i]);
}

struct term *terms_add_copy(terms_t *terms, const struct term *term)
{
    struct term copy = {text_copy(term->key), text_copy(term->value), term->type, term->origin,
                        rank_set_copy(&term->ranks)};
    struct term *added = ARRAY_ADD(*terms);
    *added = copy;
    return added;
}

static const char *describe_type(enum term_type type)
{
    static const char *const descriptions[TYPE_COUNT] = {
        [TYPE_TEXT] = "text",
        [TYPE_INTEGER] = "a whole number",
        [TYPE_NUMBER] = "a number, such as 1.5",
        [TYPE_BOOLEAN] = "true or false",
        [TYPE_TIME] = "a time in UTC, such as 2026-01-31T12:00:00Z",
        [TYPE_STATUS] = "running, completed, failed, aborted or killed",
    };
    return descriptions[type];
}

bool terms_add_user(terms_t *terms, const char *key, const char *value, enum term_type type,
                    struct error *error)
{
    if (!*key)
        return fail(error, "the key is empty");
    struct key parsed;
    bool is_term = key_parse(key, &parsed);
    if (is_term && text_starts_with(parsed.definition->pattern, NODE_LIST))
        return fail(error, "%s cannot be set: the node list comes from the profiles", key);

    AUTO_FREE char *full_key = text_format("%s%s", is_term ? "" : "custom.", key);
    bool is_custom = text_starts_with(full_key, "custom.");
    enum term_type wanted = is_custom ? type : parsed.definition->type;
    AUTO_FREE char *masked = wanted == TYPE_TEXT ? mask_value(key, value) : text_copy(value);
    if (add_checked(terms, full_key, masked, wanted, FROM_USER))
        return true;
    if (!type_accepts(wanted, masked))
        return fail(error, "%s must be %s, not '%.80s'", key, describe_type(wanted), masked);
    if (is_term && is_count(parsed.definition))
        return fail(error, "%s cannot be negative", key);
    return fail(error, "the key '%.40s...' is longer than %d bytes", key, TERM_KEY_LIMIT);
}

bool terms_add_assignment(terms_t *terms, const char *assignment, struct error *error)
{
    const char *equals = strchr(assignment, '=');
    if (!equals) {
        AUTO_FREE char *masked = mask_text(assignment);
        return fail(error, "'%.80s' is not of the form key=value", masked);
    }
    AUTO_FREE char *key = text_trim(text_copy_bytes(assignment, (size_t)(equals - assignment)));
    AUTO_FREE char *value = text_trim(text_copy(equals + 1));
    return terms_add_user(terms, key, value, TYPE_TEXT, error);
}

strings_t assignments_in(const char *list)
{
    strings_t assignments = {0};
    while (list && *list) {
        struct buffer item = {0};
        for (; *list && *list != ','; list++) {
            list += *list == '\\' && (list[1] == ',' || list[1] == '\\');
            buffer_add_char(&item, *list);
        }
        list += *list == ',';
        AUTO_FREE char *assignment = text_trim(buffer_take(&item));
        if (*assignment)
            strings_add(&assignments, assignment);
    }
    return assignments;
}

bool terms_add_assignments(terms_t *terms, const char *list, struct error *error)
{
    bool all_good = true;
    strings_t assignments = assignments_in(list);
    FOR_EACH (assignment, assignments)
        all_good &= terms_add_assignment(terms, *assignment, error);
    strings_free(&assignments);
    return all_good;
}

bool starts_another_assignment(const char *text)
{
    static const char key_letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-[]";
    if (*text != ',')
        return false;
    const char *key = text + 1 + strspn(text + 1, " "), *end = key + strspn(key, key_letters);
    return end > key && !strchr("-.[]0123456789", *key) && end[strspn(end, " ")] == '=';
}

char *assignments_from_option(const char *typed)
{
    struct buffer list = {0};
    const char *quoted_until = typed;
    for (const char *at = typed; *at; at++) {
        const bool opens_quote =
            at >= quoted_until && *at == '=' && (at[1] == '"' || at[1] == '\'');
        const char *closing = opens_quote ? strchr(at + 2, at[1]) : NULL;
        quoted_until = closing ? closing : quoted_until;
        const bool is_escaped = text_starts_with(at, "\\,");
        at += is_escaped;
        if (is_escaped || *at == '\\' ||
            (*at == ',' && (at < quoted_until || !starts_another_assignment(at))))
            buffer_add_char(&list, '\\');
        buffer_add_char(&list, *at);
    }
    return buffer_take(&list);
}

void terms_settle(terms_t *terms)
{
    terms_t settled = {0};
    struct index keys = {0};
    FOR_EACH (term, *terms) {
        struct term *kept = INDEXED_BY_TEXT(settled, keys, term->key);
        if (kept->key && kept->origin > term->origin) {
            term_free(term);
        } else {
            term_free(kept);
            *kept = *term;
        }
    }
    index_free(&keys);
    ARRAY_FREE(*terms);
    *terms = settled;
}

const char *terms_value(const terms_t *terms, const char *key)
{
    const char *value = NULL;
    FOR_EACH (term, *terms)
        if (text_equal(term->key, key) && (!value || term->ranks.count == 0))
            value = term->value;
    return value;
}

const char *terms_item(const terms_t *terms, const char *pattern, size_t index)
{
    AUTO_FREE char *key = item_key(pattern, index);
    return terms_value(terms, key);
}

void term_free(struct term *term)
{
    free(term->key);
    free(term->value);
    ARRAY_FREE(term->ranks);
}

void terms_remove_if(terms_t *terms, bool (*test)(const struct term *, const void *),
                     const void *context)
{
    size_t kept = 0;
    FOR_EACH (term, *terms) {
        if (test(term, context))
            term_free(term);
        else
            terms->items[kept++] = *term;
    }
    terms->count = kept;
}

void terms_free(terms_t *terms)
{
    FOR_EACH (term, *terms)
        term_free(term);
    ARRAY_FREE(*terms);
}
