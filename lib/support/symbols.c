#include "support/symbols.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct symbol_table symbols_of(const struct module *module)
{
    const uint32_t *hashes = module_table(module, DT_GNU_HASH);
    return (struct symbol_table){module_table(module, DT_SYMTAB), module_table(module, DT_STRTAB),
                                 hashes, hashes ? NULL : module_table(module, DT_HASH)};
}

/* The numbers of the symbols in one bucket of a table of the kind DT_GNU_HASH. */
static struct extent hash_chain(const uint32_t *table, uint32_t hash)
{
    const uint32_t bucket_count = table[0], first_hashed = table[1], filter_words = table[2];
    const uint32_t *buckets = table + 4 + filter_words * (sizeof(ElfW(Addr)) / sizeof *table);
    uint32_t first = bucket_count ? buckets[hash % bucket_count] : 0, last = first;
    if (!first)
        return (struct extent){0};
    while (!(buckets[bucket_count + last - first_hashed] & 1))
        last++;
    return (struct extent){first, last + 1};
}

size_t symbol_count(const struct symbol_table *table)
{
    if (!table->hashes)
        return table->old_hashes ? table->old_hashes[1] : 0;
    /* Symbols are sorted by their buckets. */
    size_t count = 0;
    for (uint32_t bucket = table->hashes[0]; bucket > 0 && !count; bucket--)
        count = hash_chain(table->hashes, bucket - 1).end;
    return count;
}

symbol_t *symbol_find(const struct symbol_table *table, const char *name)
{
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    const struct extent range =
        table->hashes ? hash_chain(table->hashes, hash) : (struct extent){0, symbol_count(table)};
    for (size_t i = range.start; table->symbols && table->names && i < range.end; i++) {
        symbol_t *symbol = &table->symbols[i];
        if (symbol->st_shndx != SHN_UNDEF && strcmp(table->names + symbol->st_name, name) == 0)
            return symbol;
    }
    return NULL;
}

bool symbol_is_exported(const struct module *module, const char *name)
{
    const struct symbol_table table = symbols_of(module);
    return symbol_find(&table, name) != NULL;
}

static int note_additions(struct dl_phdr_info *info, size_t size, void *added)
{
    static unsigned long long known; /* under the loader's lock */
    (void)size;
    *(size_t *)added = info->dlpi_adds - known;
    known = info->dlpi_adds;
    return 1;
}

size_t modules_added(void)
{
    size_t added = 0;
    dl_iterate_phdr(note_additions, &added);
    return added;
}

/* ---- Changing a module ---- */

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)getpagesize();
}

/* As the loader left it. */
static int protection_at(const struct module *module, uintptr_t address)
{
    uint32_t flags = 0;
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        uintptr_t start = module->bias + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO && page_of(start) <= address && address < page_of(end))
            return PROT_READ;
        if (segment->p_type == PT_LOAD && start <= address && address < end)
            flags = segment->p_flags;
    }
    return PROT_READ | (flags & PF_W ? PROT_WRITE : 0) | (flags & PF_X ? PROT_EXEC : 0);
}

static bool protect(const struct module *module, const void *start, size_t size, int extra)
{
    const int saved_errno = errno, protection = protection_at(module, (uintptr_t)start);
    const uintptr_t page = page_of((uintptr_t)start);
    bool is_done = protection & PROT_WRITE ||
                   mprotect((void *)page, (uintptr_t)start + size - page, protection | extra) == 0;
    errno = saved_errno;
    return is_done;
}

bool module_unseal(const struct module *module, const void *start, size_t size)
{
    return protect(module, start, size, PROT_WRITE);
}

void module_seal(const struct module *module, const void *start, size_t size)
{
    protect(module, start, size, 0);
}

bool symbol_withdraw(const struct module *module, const char *name)
{
    const struct symbol_table table = symbols_of(module);
    symbol_t *symbol = symbol_find(&table, name);
    if (!symbol)
        return true;
    if (!module_unseal(module, symbol, sizeof *symbol))
        return false;
    STORE(symbol->st_info, ELF64_ST_INFO(STB_LOCAL, STT_FUNC));
    module_seal(module, symbol, sizeof *symbol);
    return true;
}
