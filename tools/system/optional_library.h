/* An optional library is loaded when it is first needed: libpq alone brings some twenty others,
 * which every perigee run would otherwise wait for. */
#pragma once

#include "support/loader.h"

/* For a list of functions, in a file whose table of them is called `library`. */
#define FUNCTION_POINTER(name) __typeof__(name) *name;
#define WANTED_FUNCTION(name) {#name, &library.name},

/* Looks where the loader does, and then at `path`, where configure found it. What it needs may
 * clash with what is loaded: libdw brings the system's OpenSSL, and a site's libpq a newer one. */
static inline bool optional_library_load(const char *soname, const char *path,
                                         const struct wanted_symbol *symbols, size_t count,
                                         struct error *error)
{
    struct error ignored;
    return library_load(soname, symbols, count, error) ||
           library_load(path, symbols, count, &ignored) ||
           library_load_apart(path, symbols, count, &ignored);
}
