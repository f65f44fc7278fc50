#include "mpi/weak_references.h"

#include "support/modules.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t dynamic_number(const struct module *module, int64_t tag)
{
    const ElfW(Dyn) *entry = module_entry(module, tag, NULL);
    return entry ? entry->d_un.d_val : 0;
}

static void look_for_link(const struct module *module, void *is_linked)
{
    const char *strings = module_table(module, DT_STRTAB);
    for (const ElfW(Dyn) *entry = NULL; (entry = module_entry(module, DT_NEEDED, entry));)
        if (strstr(strings + entry->d_un.d_val, "libperigee-mpi"))
            *(bool *)is_linked = true;
}

static void clear(const struct module *module, uintptr_t place)
{
    uintptr_t page_size = (uintptr_t)getpagesize(), page = place & -page_size;
    bool is_data = false, is_sealed = false;
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        uintptr_t start = module->bias + segment->p_vaddr, end = start + segment->p_memsz;
        is_data |=
            segment->p_type == PT_LOAD && segment->p_flags & PF_W && start <= place && place < end;
        is_sealed |= segment->p_type == PT_GNU_RELRO && (start & -page_size) <= page &&
                     page < (end & -page_size);
    }
    if (!is_data || (is_sealed && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0))
        return;
    *(uintptr_t *)place = 0;
    if (is_sealed)
        mprotect((void *)page, page_size, PROT_READ);
}

static void clear_in(const struct module *module, void *extent)
{
    /* Perigee's other libraries ask whether the wrappers are there. */
    if (text_starts_with(base_name(module->path), "libperigee"))
        return;
    const struct extent *wrappers = extent;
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
        if (target < wrappers->start || target >= wrappers->end ||
            dlsym(RTLD_NEXT, strings + symbol->st_name))
            continue;
        dlerror();
        clear(module, place);
    }
}

void clear_weak_references(void)
{
    /* A program that is linked with the wrappers has MPI, even if the linker left its library out.
     */
    bool is_linked = false;
    modules_visit(look_for_link, &is_linked);
    struct extent wrappers = module_extent(clear_weak_references);
    if (!is_linked)
        modules_visit(clear_in, &wrappers);
}
