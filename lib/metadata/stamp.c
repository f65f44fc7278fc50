#include "metadata/stamp.h"

#include "support/index.h"
#include "support/modules.h"

#include <string.h>

struct stamp {
    const char *start, *end;
    bool is_in_executable;
};

/* The next value with this name after `previous` (NULL for the first), or NULL. */
static const char *stamp_value(const struct stamp *stamp, const char *name, const char *previous)
{
    size_t length = strlen(name);
    const char *at = previous ? previous + strlen(previous) + 1 : stamp->start;
    for (; at < stamp->end; at += strlen(at) + 1)
        if (text_starts_with(at, name) && at[length] == '=')
            return at + length + 1;
    return NULL;
}

struct visit {
    void (*function)(const struct stamp *, void *);
    void *context;
};

static void visit_module(const struct module *module, void *argument)
{
    const struct visit *visit = argument;
    size_t size;
    for (const char *note = NULL;
         (note = module_note(module, STAMP_OWNER, STAMP_TYPE, note, &size));)
        if (size && note[size - 1] == '\0')
            visit->function(&(struct stamp){note, note + size, !*module->path}, visit->context);
}

static void add_languages(const struct stamp *stamp, void *languages)
{
    for (const char *value = NULL; (value = stamp_value(stamp, "language", value));)
        strings_add_once(languages, value);
}

strings_t stamped_languages(void)
{
    strings_t languages = {0};
    modules_visit(visit_module, &(struct visit){add_languages, &languages});
    strings_sort(&languages);
    return languages;
}

struct gathering {
    terms_t *terms;
    terms_t latest; /* what the newest stamp says of the build as a whole */
    bool latest_is_in_executable;
    struct index compilers, files, libraries;
};

static void add_list_items(const struct stamp *stamp, const char *name, const char *pattern,
                           struct index *seen, terms_t *terms)
{
    for (const char *value = NULL; (value = stamp_value(stamp, name, value));) {
        size_t count = seen->keys.count;
        if (count < MOST_SOURCE_FILES && index_add_text(seen, value) == count)
            terms_add_item(terms, pattern, count, value);
    }
}

static void add_compiler(const struct stamp *stamp, struct gathering *gathering)
{
    const char *name = stamp_value(stamp, "compiler", NULL);
    const char *version = stamp_value(stamp, "version", NULL);
    const char *flags = stamp_value(stamp, "flags", NULL);
    AUTO_FREE char *all =
        text_format("%s\n%s\n%s", name ? name : "", version ? version : "", flags ? flags : "");
    size_t count = gathering->compilers.keys.count;
    if (index_add_text(&gathering->compilers, all) < count)
        return;
    terms_add_item(gathering->terms, "build.compiler[].name", count, name);
    terms_add_item(gathering->terms, "build.compiler[].version", count, version);
    terms_add_item(gathering->terms, "build.compiler[].flags", count, flags);
}

static void gather(const struct stamp *stamp, void *argument)
{
    struct gathering *gathering = argument;
    add_compiler(stamp, gathering);
    add_list_items(stamp, "file", "build.file[]", &gathering->files, gathering->terms);
    add_list_items(stamp, "library", "build.library[]", &gathering->libraries, gathering->terms);

    /* A link may run outside the work tree, so a stamp without a revision keeps the last one. */
    const char *time = stamp_value(stamp, "time", NULL);
    const char *newest = terms_value(&gathering->latest, "build.time");
    bool is_newer = time && (!newest || strcmp(time, newest) >= 0);
    if (gathering->latest_is_in_executable && !stamp->is_in_executable)
        return;
    gathering->latest_is_in_executable = stamp->is_in_executable;
    if (is_newer) {
        terms_add(&gathering->latest, "build.time", time);
        terms_add(&gathering->latest, "build.host", stamp_value(stamp, "host", NULL));
        terms_add(&gathering->latest, "build.os", stamp_value(stamp, "os", NULL));
    }
    const char *revision = stamp_value(stamp, "revision", NULL);
    if (revision && (is_newer || !terms_value(&gathering->latest, "application.vcs.revision"))) {
        terms_add(&gathering->latest, "application.vcs.system", "git");
        terms_add(&gathering->latest, "application.vcs.source", "stamp");
        terms_add(&gathering->latest, "application.vcs.revision", revision);
        terms_add(&gathering->latest, "application.vcs.branch", stamp_value(stamp, "branch", NULL));
        terms_add(&gathering->latest, "application.vcs.dirty", stamp_value(stamp, "dirty", NULL));
    }
    terms_settle(&gathering->latest);
}

void collect_stamps(terms_t *terms)
{
    struct gathering gathering = {.terms = terms};
    modules_visit(visit_module, &(struct visit){gather, &gathering});
    FOR_EACH (term, gathering.latest)
        terms_add_copy(terms, term);
    terms_free(&gathering.latest);
    index_free(&gathering.compilers);
    index_free(&gathering.files);
    index_free(&gathering.libraries);
}
