/* What an executable or library says of itself, through libdw. Without libdw, none can be opened.
 */
#pragma once

#include "config.h"
#include "metadata/terms.h"

#ifdef HAVE_LIBDW
#define HAS_LIBDW true
#else
#define HAS_LIBDW false
#endif

#ifdef DEMANGLE_HEADER
#define HAS_DEMANGLER true
#else
#define HAS_DEMANGLER false
#endif

struct binary;

/* NULL unless the file is still the one with this identity: see struct profile_module.
 * With no identity, any file will do. */
struct binary *binary_open(const char *path, const char *identity);
void binary_close(struct binary *binary);

struct source_place {
    char *function, *file; /* NULL if unknown */
    int64_t line;          /* 0 if unknown */
    char *host;            /* the function that `function` was inlined into, or NULL */
};

/* The call that returns to `address`. */
struct source_place binary_locate(struct binary *binary, uint64_t address);

/* Compilers, flags, source files and languages, as far as the deadline (monotonic) allows. */
void binary_describe(struct binary *binary, int64_t deadline_ns, terms_t *terms);
