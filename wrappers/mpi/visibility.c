/* A program may ask whether it has MPI, or a certain call of it, through dlsym or a weak symbol. A
 * preload must not change the answer. So the wrappers are withdrawn from the loader's sight as the
 * process starts, and each is restored when a library that defines its name is loaded.
 *
 * Wrapping dlopen would change whom the loader takes for its caller, and come too late: a plug-in
 * is bound to MPI before dlopen returns. But the start-up code of every shared library has a weak
 * reference to __gmon_start__, and calls it ahead of the library's constructors. Defining it gives
 * both moments: at first it is a function, which the first library to start calls; after that it is
 * an indirect function, whose resolver runs when a new library is mapped and not yet bound. */
#include "mpi/weak_references.h"
#include "support/files.h"
#include "support/symbols.h"

#include <string.h>

#define HOOK "__gmon_start__"

static struct module wrappers;
static struct symbol_table own;

static bool is_wrapper(const symbol_t *symbol)
{
    const char *name = own.names + symbol->st_name;
    return symbol->st_shndx != SHN_UNDEF &&
           (text_starts_with(name, "MPI_") || text_starts_with(name, "mpi_"));
}

/* Of the wrappers that `library` defines too; of all, if it is NULL. */
static void set_binding(const struct symbol_table *library, int binding)
{
    const size_t count = symbol_count(&own), size = count * sizeof *own.symbols;
    const unsigned char wanted = ELF64_ST_INFO(binding, STT_FUNC);
    if (!module_unseal(&wrappers, own.symbols, size))
        return;
    for (symbol_t *symbol = own.symbols; symbol < own.symbols + count; symbol++)
        if (symbol->st_info != wanted && is_wrapper(symbol) &&
            (!library || symbol_find(library, own.names + symbol->st_name)))
            STORE(symbol->st_info, wanted);
    module_seal(&wrappers, own.symbols, size);
}

/* Such a module has MPI, even if the linker left its library out. */
static bool is_linked_with_wrappers(const struct module *module)
{
    const char *strings = module_table(module, DT_STRTAB);
    for (const ElfW(Dyn) *entry = NULL; (entry = module_entry(module, DT_NEEDED, entry));)
        if (strstr(strings + entry->d_un.d_val, "libperigee-mpi"))
            return true;
    return false;
}

static void count_module(const struct module *module, void *count)
{
    (void)module;
    ++*(size_t *)count;
}

static void restore_for(const struct module *module, void *old_count)
{
    size_t *to_skip = old_count;
    if (*to_skip) {
        --*to_skip;
        return;
    }
    const struct symbol_table table = symbols_of(module);
    bool may_be_mpi = strstr(base_name(module->path), "mpi") || symbol_find(&table, "PMPI_Init");
    if (is_linked_with_wrappers(module))
        set_binding(NULL, STB_GLOBAL);
    else if (may_be_mpi && module->segments != wrappers.segments)
        set_binding(&table, STB_GLOBAL);
}

static void do_nothing(void)
{
}

/* The hook's resolver. New modules are the last in the loader's list. It must give a function,
 * since a library may have tested the hook before it was indirect, and bind its call only now. */
static __typeof__(do_nothing) *restore_for_new_modules(void)
{
    size_t added = modules_added(), count = 0;
    if (added) {
        modules_visit(count_module, &count);
        modules_visit(restore_for, &(size_t){EXCESS(count, added)});
    }
    return do_nothing;
}

struct survey {
    bool is_linked, is_hook_covered;
};

static void survey_module(const struct module *module, void *context)
{
    struct survey *survey = context;
    survey->is_linked |= is_linked_with_wrappers(module);
    /* A program built with -pg has the real one, which does its work only once. */
    if (module->segments != wrappers.segments)
        survey->is_hook_covered |= !symbol_withdraw(module, HOOK);
}

static bool make_hook_indirect(void)
{
    symbol_t *hook = symbol_find(&own, HOOK);
    if (!hook || !module_unseal(&wrappers, hook, sizeof *hook))
        return false;
    hook->st_value = (uintptr_t)restore_for_new_modules - wrappers.bias;
    hook->st_info = ELF64_ST_INFO(STB_GLOBAL, STT_GNU_IFUNC);
    module_seal(&wrappers, hook, sizeof *hook);
    return true;
}

/* A constructor too, for the program whose own hook the libraries have called. */
__attribute__((constructor)) static void withdraw_wrappers(void)
{
    if (wrappers.segments || !module_at((uintptr_t)withdraw_wrappers, &wrappers))
        return;
    own = symbols_of(&wrappers);
    struct survey survey = {0};
    modules_visit(survey_module, &survey);
    if (survey.is_linked)
        return;
    clear_weak_references(&wrappers);
    if (!survey.is_hook_covered && make_hook_indirect()) {
        set_binding(NULL, STB_LOCAL);
        restore_for_new_modules();
    }
}

EXPORTED void before_constructors(void) __asm__(HOOK);
void before_constructors(void)
{
#if !defined(__SANITIZE_ADDRESS__) /* whose run time may not have started */
    withdraw_wrappers();
#endif
}
