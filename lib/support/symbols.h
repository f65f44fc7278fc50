/* The dynamic symbols of loaded modules. Unlike dlsym, these may be called from inside the loader:
 * they do not allocate, and leave errno and dlerror alone. */
#pragma once

#include "support/modules.h"

typedef ElfW(Sym) symbol_t;

struct symbol_table {
    symbol_t *symbols;
    const char *names;
    const uint32_t *hashes, *old_hashes; /* DT_GNU_HASH, or else DT_HASH */
};

struct symbol_table symbols_of(const struct module *module);
size_t symbol_count(const struct symbol_table *table);
/* The definition, even if it has been withdrawn; or NULL. */
symbol_t *symbol_find(const struct symbol_table *table, const char *name);
bool symbol_is_exported(const struct module *module, const char *name);

/* How many modules have been loaded since the last call. */
size_t modules_added(void);

/* Makes some of a module's memory writable, unless the kernel forbids it; and restores it. */
bool module_unseal(const struct module *module, const void *start, size_t size);
void module_seal(const struct module *module, const void *start, size_t size);

/* Makes the loader pass over a definition from now on. What is bound to it stays so. False if the
 * kernel forbids the change. */
bool symbol_withdraw(const struct module *module, const char *name);
