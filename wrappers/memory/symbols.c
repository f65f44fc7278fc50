#include "memory/symbols.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef ElfW(Sym) symbol_t;

static int note_count(struct dl_phdr_info *info, size_t size, void *has_grown)
{
    static unsigned long long known; /* under the loader's lock */
    (void)size;
    *(bool *)has_grown = info->dlpi_adds != known;
    known = info->dlpi_adds;
    return 1;
}

bool modules_have_grown(void)
{
    bool has_grown = false;
    dl_iterate_phdr(note_count, &has_grown);
    return has_grown;
}

/* The numbers of the symbols that may have this name, by a table of the kind DT_GNU_HASH. */
static struct extent hash_chain(const uint32_t *table, const char *name)
{
    const uint32_t bucket_count = table[0], first_hashed = table[1], filter_words = table[2];
    const uint32_t *buckets = table + 4 + filter_words * (sizeof(ElfW(Addr)) / sizeof *table);
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    uint32_t first = bucket_count ? buckets[hash % bucket_count] : 0, last = first;
    if (!first)
        return (struct extent){0};
    while (!(buckets[bucket_count + last - first_hashed] & 1))
        last++;
    return (struct extent){first, last + 1};
}

static symbol_t *definition_in(const struct module *module, const char *name)
{
    symbol_t *symbols = module_table(module, DT_SYMTAB);
    const char *names = module_table(module, DT_STRTAB);
    const uint32_t *hashes = module_table(module, DT_GNU_HASH);
    const uint32_t *old_hashes = hashes ? NULL : module_table(module, DT_HASH);
    const struct extent range =
        hashes ? hash_chain(hashes, name) : (struct extent){0, old_hashes ? old_hashes[1] : 0};
    for (size_t i = range.start; symbols && names && i < range.end; i++)
        if (symbols[i].st_shndx != SHN_UNDEF && strcmp(names + symbols[i].st_name, name) == 0)
            return &symbols[i];
    return NULL;
}

bool symbol_is_exported(const struct module *module, const char *name)
{
    return definition_in(module, name) != NULL;
}

static int protection_at(const struct module *module, uintptr_t address)
{
    uint32_t flags = 0;
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if (segment->p_type == PT_LOAD &&
            address - (module->bias + segment->p_vaddr) < segment->p_memsz)
            flags = segment->p_flags;
    }
    return PROT_READ | (flags & PF_W ? PROT_WRITE : 0) | (flags & PF_X ? PROT_EXEC : 0);
}

void symbol_withdraw(const struct module *module, const char *name)
{
    symbol_t *symbol = definition_in(module, name);
    if (!symbol)
        return;
    const int saved_errno = errno;
    const uintptr_t address = (uintptr_t)&symbol->st_info, page_size = (uintptr_t)getpagesize();
    const int protection = protection_at(module, address);
    void *page = (void *)(address - address % page_size);
    if (mprotect(page, page_size, protection | PROT_WRITE) == 0) {
        STORE(symbol->st_info, ELF64_ST_INFO(STB_LOCAL, STT_FUNC));
        mprotect(page, page_size, protection);
    }
    errno = saved_errno;
}
