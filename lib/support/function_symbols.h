/* The functions in an ELF file's symbol table, and the names by which a filter may know them. */
#pragma once

#include "support/filter.h"

struct function_symbol {
    uint64_t address; /* in the file's own terms */
    char *name;       /* without a compiler's suffix, such as ".lto_priv.0" */
};

typedef ARRAY(struct function_symbol) function_symbols_t;

/* In order of address. A stripped file gives those that it exports, and an unreadable one none. */
function_symbols_t function_symbols_read(const char *path);
void function_symbols_free(function_symbols_t *symbols);
/* The first of those at this address, or NULL. Its aliases follow it. */
const struct function_symbol *function_symbol_at(const function_symbols_t *symbols,
                                                 uint64_t address);

/* As the C++ runtime's __cxa_demangle. */
typedef char *demangler(const char *symbol, char *buffer, size_t *size, int *status);

/* Adds the symbol, then for C++ its signature, and last its name in the source, if that differs:
 * "_ZN4Grid2atEi", "Grid::at(int)", "Grid::at". `demangle` may be NULL. */
void add_function_names(strings_t *names, const char *symbol, demangler *demangle);

static inline bool filter_keeps_function(const struct filter *filter, const strings_t *names)
{
    return filter_keeps_named(filter, (const char *const *)names->items, names->count);
}
