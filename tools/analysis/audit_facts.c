/* The test case: what ran, on what, and with which inputs. */
#include "analysis/checks.h"

#include <string.h>

enum {
    MOST_ITEMS = 4,
    LONGEST_ITEM = 30
};

/* Frees the parts. */
static void add_fact(struct audit *audit, const char *label, strings_t *parts)
{
    struct buffer text = {0};
    for (size_t i = 0; i < LESSER(parts->count, MOST_ITEMS); i++)
        buffer_printf(&text, "%s%s", i ? ", " : "", parts->items[i]);
    if (parts->count > MOST_ITEMS)
        buffer_printf(&text, " and %zu more", parts->count - MOST_ITEMS);
    if (parts->count)
        *ARRAY_ADD(audit->background) = (struct fact){label, buffer_take(&text)};
    strings_free(parts);
}

static void describe_machine(struct audit *audit, const terms_t *terms)
{
    strings_t parts = {0};
    FOR_EACH (term, *terms)
        if (text_equal(term->key, "system.cpu.model"))
            strings_add_once(&parts, term->value);
    int64_t cores, memory;
    if (parse_signed(terms_value(terms, "system.cores"), &cores))
        strings_add(&parts, plural_text(cores, "core").text);
    if (parse_signed(terms_value(terms, "system.memory"), &memory))
        *ARRAY_ADD(parts) = text_format("%s a node", bytes_text((double)memory).text);
    add_fact(audit, "machine", &parts);
}

/* "gcc 12.2.0" of "gcc (Debian 12.2.0-14) 12.2.0". */
static char *brief_version(const char *version)
{
    const char *from = strstr(version, " ("), *to = from ? strrchr(from, ')') : NULL;
    AUTO_FREE char *brief =
        to ? text_format("%.*s%s", (int)(from - version), version, to + 1) : text_copy(version);
    return excerpt_text(brief, LONGEST_ITEM);
}

static void describe_build(struct audit *audit, const terms_t *terms)
{
    strings_t parts = {0};
    const char *revision = terms_value(terms, "application.vcs.revision"), *name;
    if (revision)
        *ARRAY_ADD(parts) = text_format(
            "revision %.10s%s", revision,
            text_equal(terms_value(terms, "application.vcs.dirty"), "true") ? " with changes" : "");
    for (size_t i = 0; (name = terms_item(terms, "build.compiler[].name", i)); i++) {
        const char *version = terms_item(terms, "build.compiler[].version", i);
        AUTO_FREE char *brief = brief_version(version ? version : "");
        AUTO_FREE char *compiler = text_format("%s %s", name, brief);
        strings_add_once(&parts, text_trim(compiler));
    }
    add_fact(audit, "build", &parts);
}

static void describe_inputs(struct audit *audit, const terms_t *terms)
{
    strings_t parts = {0};
    const char *path;
    for (size_t i = 0; (path = terms_item(terms, "run.input[].path", i)); i++) {
        int64_t size;
        *ARRAY_ADD(parts) =
            parse_signed(terms_item(terms, "run.input[].size", i), &size)
                ? text_format("%s (%s)", base_name(path), bytes_text((double)size).text)
                : text_copy(base_name(path));
    }
    add_fact(audit, "inputs", &parts);
}

static void describe_own_terms(struct audit *audit, const terms_t *terms)
{
    static const char prefix[] = "custom.";
    strings_t parts = {0};
    FOR_EACH (term, *terms)
        if (text_starts_with(term->key, prefix) && !term->ranks.count) {
            AUTO_FREE char *key = excerpt_text(term->key + strlen(prefix), LONGEST_ITEM);
            AUTO_FREE char *value = excerpt_text(term->value, LONGEST_ITEM);
            *ARRAY_ADD(parts) = text_format("%s=%s", key, value);
        }
    add_fact(audit, "case", &parts);
}

void describe_background(struct audit *audit)
{
    const terms_t *terms = &run_record(audit->overview->run)->terms;
    describe_machine(audit, terms);
    describe_build(audit, terms);
    describe_inputs(audit, terms);
    describe_own_terms(audit, terms);
}
