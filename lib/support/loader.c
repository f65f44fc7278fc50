#include "support/loader.h"

#include "support/modules.h"

#include <dlfcn.h>
#include <string.h>

/* Weak, so that a fully static program links without the loader. */
#pragma weak dlopen
#pragma weak dlmopen
#pragma weak dlsym
#pragma weak dlerror

static bool is_exiting;

void loader_note_exit(void)
{
    STORE(is_exiting, true);
}

static bool can_load(void)
{
    return dlopen && dlmopen && dlsym && dlerror && !executable_is_static();
}

/* A failed look-up must not leave a message for the program's next dlerror(). */
static void *find(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    if (!symbol)
        dlerror();
    return symbol;
}

static bool load(const char *file, bool is_apart, const struct wanted_symbol *symbols, size_t count,
                 struct error *error)
{
    if (!can_load())
        return fail(error, "a fully static program cannot load %s", file);
    void *library = is_apart ? dlmopen(LM_ID_NEWLM, file, RTLD_LAZY) : dlopen(file, RTLD_LAZY);
    if (!library)
        return fail(error, "%s", dlerror());
    for (size_t i = 0; i < count; i++) {
        void *symbol = find(library, symbols[i].name);
        if (!symbol)
            return fail(error, "%s has no %s", file, symbols[i].name);
        memcpy(symbols[i].pointer, &symbol, sizeof symbol);
    }
    return true;
}

bool library_load(const char *file, const struct wanted_symbol *symbols, size_t count,
                  struct error *error)
{
    return load(file, LOAD(is_exiting), symbols, count, error);
}

bool library_load_apart(const char *file, const struct wanted_symbol *symbols, size_t count,
                        struct error *error)
{
    return load(file, true, symbols, count, error);
}

void *symbol_in_program(const char *name)
{
    return can_load() ? find(RTLD_DEFAULT, name) : NULL;
}

static void *reopen(const void *address, int flags)
{
    struct module module;
    if (!can_load() || !module_at((uintptr_t)address, &module) || !*module.path)
        return NULL;
    return dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD | flags);
}

void *symbol_beside(const void *address, const char *name)
{
    void *library = reopen(address, 0);
    return library ? find(library, name) : NULL;
}

void module_pin(const void *address)
{
    reopen(address, RTLD_NODELETE);
}
