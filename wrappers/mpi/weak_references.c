#include "mpi/weak_references.h"

#include "support/files.h"
#include "support/symbols.h"

static size_t dynamic_number(const struct module *module, int64_t tag)
{
    const ElfW(Dyn) *entry = module_entry(module, tag, NULL);
    return entry ? entry->d_un.d_val : 0;
}

struct search {
    const struct module *wrappers;
    const char *name;
    bool is_found;
};

static void look_behind(const struct module *module, void *context)
{
    struct search *search = context;
    search->is_found |=
        module->segments != search->wrappers->segments && symbol_is_exported(module, search->name);
}

static void clear_if_undefined(const struct module *module, uintptr_t *place, struct search search)
{
    modules_visit(look_behind, &search);
    if (!search.is_found && module_unseal(module, place, sizeof *place)) {
        *place = 0;
        module_seal(module, place, sizeof *place);
    }
}

static void clear_in(const struct module *module, void *wrappers)
{
    /* Perigee's other libraries ask whether the wrappers are there. */
    if (text_starts_with(base_name(module->path), "libperigee"))
        return;
    const struct extent own = module_extent(clear_in);
    const ElfW(Rela) *relocations = module_table(module, DT_RELA);
    const ElfW(Sym) *symbols = module_table(module, DT_SYMTAB);
    const char *strings = module_table(module, DT_STRTAB);
    size_t count = dynamic_number(module, DT_RELASZ) / sizeof *relocations;
    /* Those that name no symbol come first. */
    for (size_t i = dynamic_number(module, DT_RELACOUNT); i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        uintptr_t place = module->bias + relocations[i].r_offset;
        if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF ||
            place % sizeof place)
            continue;
        uintptr_t target = *(const uintptr_t *)place;
        if (own.start <= target && target < own.end)
            clear_if_undefined(module, (uintptr_t *)place,
                               (struct search){wrappers, strings + symbol->st_name, false});
    }
}

void clear_weak_references(const struct module *wrappers)
{
    modules_visit(clear_in, (void *)wrappers);
}
