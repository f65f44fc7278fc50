#include "support/modules.h"

#include "support/files.h"

#include <fnmatch.h>
#include <string.h>

static struct module module_from(const struct dl_phdr_info *info)
{
    return (struct module){info->dlpi_name ? info->dlpi_name : "", info->dlpi_addr, info->dlpi_phdr,
                           info->dlpi_phnum};
}

struct visit {
    void (*function)(const struct module *, void *);
    void *context;
    struct module module;
};

static void run_visit(void *argument)
{
    const struct visit *visit = argument;
    visit->function(&visit->module, visit->context);
}

/* Guarded, because a jump out of the loader would leave it locked. */
static int visit_module(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct visit *visit = argument;
    visit->module = module_from(info);
    return !guard_memory(run_visit, visit);
}

void modules_visit(void (*function)(const struct module *, void *), void *context)
{
    if (dl_iterate_phdr(visit_module, &(struct visit){.function = function, .context = context}))
        out_of_memory();
}

struct search {
    uintptr_t address;
    struct module *found;
};

static int match_address(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    const struct search *search = context;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->address - (info->dlpi_addr + segment->p_vaddr) < segment->p_memsz) {
            *search->found = module_from(info);
            return 1;
        }
    }
    return 0;
}

bool module_at(uintptr_t address, struct module *module)
{
    return dl_iterate_phdr(match_address, &(struct search){address, module});
}

static struct extent extent_around(uintptr_t address, const struct module *module)
{
    uintptr_t start = address, end = start + 1;
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if (segment->p_type == PT_LOAD) {
            start = LESSER(start, module->bias + segment->p_vaddr);
            end = GREATER(end, module->bias + segment->p_vaddr + segment->p_memsz);
        }
    }
    return (struct extent){start, end};
}

struct extent module_extent(const void *address)
{
    struct module module = {0};
    module_at((uintptr_t)address, &module);
    return extent_around((uintptr_t)address, &module);
}

struct extent loader_extent(void)
{
    const uintptr_t base = _r_debug.r_ldbase;
    const ElfW(Ehdr) *header = (const void *)base;
    if (!header)
        return (struct extent){0};
    return extent_around(
        base, &(struct module){"", base, (const void *)(base + header->e_phoff), header->e_phnum});
}

static size_t round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

const char *module_note(const struct module *module, const char *owner, uint32_t type,
                        const char *previous, size_t *size)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if (segment->p_type != PT_NOTE)
            continue;
        const char *notes = (const char *)(module->bias + segment->p_vaddr);
        size_t alignment = segment->p_align == 8 ? 8 : 4;
        for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
            ElfW(Nhdr) note;
            memcpy(&note, notes + at, sizeof note);
            const char *name = notes + at + sizeof note;
            size_t contents = round_up(at + sizeof note + note.n_namesz, alignment);
            if (contents + note.n_descsz > segment->p_memsz)
                break;
            if (note.n_type == type && note.n_namesz == strlen(owner) + 1 &&
                memcmp(name, owner, note.n_namesz) == 0 &&
                (uintptr_t)(notes + contents) > (uintptr_t)previous) {
                *size = note.n_descsz;
                return notes + contents;
            }
            at = round_up(contents + note.n_descsz, alignment);
        }
    }
    return NULL;
}

const ElfW(Dyn) * module_entry(const struct module *module, int64_t tag, const ElfW(Dyn) * previous)
{
    const ElfW(Dyn) *entry = previous ? previous + 1 : NULL;
    for (size_t i = 0; i < module->segment_count && !entry; i++)
        if (module->segments[i].p_type == PT_DYNAMIC)
            entry = (const void *)(module->bias + module->segments[i].p_vaddr);
    for (; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

/* The loader has added the bias, unless the dynamic section is read-only. */
void *module_table(const struct module *module, int64_t tag)
{
    const ElfW(Dyn) *entry = module_entry(module, tag, NULL);
    if (!entry)
        return NULL;
    uintptr_t address = entry->d_un.d_ptr;
    return (void *)(address < module->bias ? address + module->bias : address);
}

char *module_build_id(const struct module *module)
{
    size_t size;
    const char *id = module_note(module, "GNU", NT_GNU_BUILD_ID, NULL, &size);
    return id ? text_hex(id, size) : NULL;
}

char *file_identity(const struct stat *status)
{
    return text_format("size-%lld-time-%lld.%09ld", (long long)status->st_size,
                       (long long)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
}

static int match_name(struct dl_phdr_info *info, size_t size, void *pattern)
{
    (void)size;
    return info->dlpi_name && fnmatch(pattern, base_name(info->dlpi_name), 0) == 0;
}

bool library_is_loaded(const char *pattern)
{
    return dl_iterate_phdr(match_name, (void *)pattern);
}

static int take_first(struct dl_phdr_info *info, size_t size, void *module)
{
    (void)size;
    *(struct module *)module = module_from(info);
    return 1;
}

bool module_of_executable(struct module *module)
{
    return dl_iterate_phdr(take_first, module);
}

bool executable_is_static(void)
{
    struct module executable = {0};
    module_of_executable(&executable);
    for (size_t i = 0; i < executable.segment_count; i++)
        if (executable.segments[i].p_type == PT_INTERP)
            return false;
    return true;
}
