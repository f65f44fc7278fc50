#include "metadata/collect.h"

#include "metadata/stamp.h"
#include "support/modules.h"

#include <string.h>

struct library {
    char *path, *build_id;
};

typedef ARRAY(struct library) libraries_t;

static bool is_listed_library(const struct term *term, const void *unused)
{
    (void)unused;
    return term->origin == FROM_PROCESS && text_starts_with(term->key, "run.library[");
}

/* MPI_Finalize closes the plug-ins that carried the messages, and they belong in the record. */
static void take_listed(terms_t *terms, libraries_t *libraries)
{
    FOR_EACH (term, *terms) {
        if (!is_listed_library(term, NULL))
            continue;
        if (text_ends_with(term->key, ".path"))
            ARRAY_ADD(*libraries)->path = text_copy(term->value);
        struct library *last = libraries->count ? &libraries->items[libraries->count - 1] : NULL;
        if (last && !last->build_id && text_ends_with(term->key, ".build_id"))
            last->build_id = text_copy(term->value);
    }
    terms_remove_if(terms, is_listed_library, NULL);
}

static void note_library(const struct module *module, void *libraries)
{
    if (!*module->path) /* the executable */
        return;
    /* An absolute path keeps its links, whose names tell the version. The vDSO has no file. */
    AUTO_FREE char *path = *module->path == '/' ? text_copy(module->path) : module_file(module);
    if (path)
        *ARRAY_ADD(*(libraries_t *)libraries) =
            (struct library){text_printable(path, KEEP_LINE_BREAKS), module_build_id(module)};
}

static int compare_libraries(const void *a, const void *b)
{
    return strcmp(((const struct library *)a)->path, ((const struct library *)b)->path);
}

static const struct sign {
    const char *key, *value, *libraries;
} signs[] = {
    {"application.languages", "C++", "libstdc++.so* libc++.so*"},
    {"application.languages", "Fortran", "libgfortran.so* libifcore*.so* libflang.so* libnvf.so*"},
    {"application.languages", "Python", "libpython* *.cpython-*.so"},
    {"application.paradigms", "MPI", "libmpi.so* libmpich.so* libmpi_*.so*"},
    {"application.paradigms", "OpenMP", "libgomp*.so* libomp.so* libiomp5.so* libnvomp.so*"},
};

static strings_t read_signs(const char *key)
{
    strings_t values = {0};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        strings_t patterns =
            text_split(text_equal(signs[i].key, key) ? signs[i].libraries : "", " ");
        FOR_EACH (pattern, patterns)
            if (library_is_loaded(*pattern))
                strings_add_once(&values, signs[i].value);
        strings_free(&patterns);
    }
    return values;
}

void collect_libraries(terms_t *terms, bool uses_mpi, bool uses_threads)
{
    libraries_t libraries = {0};
    take_listed(terms, &libraries);
    modules_visit(note_library, &libraries);
    ARRAY_SORT(libraries, compare_libraries);
    size_t count = 0;
    FOR_EACH (library, libraries) {
        if (library > libraries.items && text_equal(library->path, library[-1].path))
            continue;
        const char *suffix = strstr(base_name(library->path), ".so.");
        terms_add_item(terms, "run.library[].path", count, library->path);
        terms_add_item(terms, "run.library[].version", count,
                       suffix ? suffix + strlen(".so.") : NULL);
        terms_add_item(terms, "run.library[].build_id", count++, library->build_id);
    }
    FOR_EACH (library, libraries) {
        free(library->path);
        free(library->build_id);
    }
    ARRAY_FREE(libraries);

    strings_t languages = stamped_languages(), paradigms = read_signs("application.paradigms");
    if (languages.count == 0)
        languages = read_signs("application.languages");
    if (uses_mpi)
        strings_add_once(&paradigms, "MPI");
    if (uses_threads && !strings_contain(&paradigms, "OpenMP"))
        strings_add(&paradigms, "pthreads");
    terms_take(terms, "application.languages", strings_join(&languages, ", "));
    terms_take(terms, "application.paradigms", strings_join(&paradigms, ", "));
    strings_free(&languages);
    strings_free(&paradigms);
}

bool is_from_libraries(const struct term *term, const void *unused)
{
    (void)unused;
    return term->origin == FROM_PROCESS &&
           text_is_one_of(term->key, "application.languages application.paradigms");
}
