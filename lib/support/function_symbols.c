#include "support/function_symbols.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Reading ---- */

struct elf_file {
    const char *bytes;
    size_t size;
    Elf64_Ehdr header;
};

static bool holds(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    return offset <= file->size && size <= file->size - offset;
}

static bool read_section(const struct elf_file *file, size_t number, Elf64_Shdr *section)
{
    if (number >= file->header.e_shnum ||
        !holds(file, file->header.e_shoff, (number + 1) * sizeof *section))
        return false;
    memcpy(section, file->bytes + file->header.e_shoff + number * sizeof *section, sizeof *section);
    return holds(file, section->sh_offset, section->sh_size);
}

static void add_table(const struct elf_file *file, const Elf64_Shdr *table,
                      function_symbols_t *symbols)
{
    Elf64_Shdr strings;
    Elf64_Sym symbol;
    if (!read_section(file, table->sh_link, &strings) || !strings.sh_size ||
        file->bytes[strings.sh_offset + strings.sh_size - 1])
        return;
    for (size_t i = 0; i < table->sh_size / sizeof symbol; i++) {
        memcpy(&symbol, file->bytes + table->sh_offset + i * sizeof symbol, sizeof symbol);
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_name >= strings.sh_size)
            continue;
        const char *name = file->bytes + strings.sh_offset + symbol.st_name;
        *ARRAY_ADD(*symbols) =
            (struct function_symbol){symbol.st_value, text_copy_bytes(name, strcspn(name, ".@"))};
    }
}

static int by_address(const void *first, const void *second)
{
    const struct function_symbol *a = first, *b = second;
    return a->address != b->address ? ORDER_OF(a->address, b->address) : strcmp(a->name, b->name);
}

function_symbols_t function_symbols_read(const char *path)
{
    function_symbols_t symbols = {0};
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return symbols;
    struct elf_file file = {.size = fstat(descriptor, &status) ? 0 : (size_t)status.st_size};
    file.bytes = mmap(NULL, file.size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (file.bytes == MAP_FAILED)
        return symbols;
    if (holds(&file, 0, sizeof file.header) && memcmp(file.bytes, ELFMAG, SELFMAG) == 0 &&
        file.bytes[EI_CLASS] == ELFCLASS64)
        memcpy(&file.header, file.bytes, sizeof file.header);
    Elf64_Shdr section, best = {0};
    for (size_t i = 0; i < file.header.e_shnum; i++)
        if (read_section(&file, i, &section) &&
            (section.sh_type == SHT_SYMTAB || (section.sh_type == SHT_DYNSYM && !best.sh_type)))
            best = section;
    add_table(&file, &best, &symbols);
    munmap((void *)file.bytes, file.size);
    ARRAY_SORT(symbols, by_address);
    return symbols;
}

void function_symbols_free(function_symbols_t *symbols)
{
    FOR_EACH (symbol, *symbols)
        free(symbol->name);
    ARRAY_FREE(*symbols);
}

const struct function_symbol *function_symbol_at(const function_symbols_t *symbols,
                                                 uint64_t address)
{
    size_t low = 0, high = symbols->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbols->items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < symbols->count && symbols->items[low].address == address ? &symbols->items[low]
                                                                          : NULL;
}

/* ---- Names ---- */

/* "Grid::at<int>" of "int Grid::at<int>(long) const". */
static char *without_types(const char *signature)
{
    const char *end = strrchr(signature, ')');
    if (!end)
        return text_copy(signature);
    for (int depth = 1; depth && end > signature;) {
        end--;
        depth += (*end == ')') - (*end == '(');
    }
    /* Only a template has its result in front. */
    const char *start = signature;
    int depth = 0;
    for (const char *at = signature;
         at < end && end[-1] == '>' && !text_starts_with(at, "operator"); at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (*at == ' ' && !depth)
            start = at + 1;
    }
    return text_copy_bytes(start, (size_t)(end - start));
}

void add_function_names(strings_t *names, const char *symbol, demangler *demangle)
{
    strings_add(names, symbol);
    const char *in_module = strstr(symbol, "_MOD_"); /* as gfortran writes it */
    if (text_starts_with(symbol, "_Z")) {
        int status;
        AUTO_FREE char *signature = demangle ? demangle(symbol, NULL, NULL, &status) : NULL;
        if (signature) {
            strings_add(names, signature);
            *ARRAY_ADD(*names) = without_types(signature);
        }
    } else if (in_module && text_starts_with(symbol, "__")) {
        strings_add(names, in_module + strlen("_MOD_"));
    } else if (text_ends_with(symbol, "_")) {
        *ARRAY_ADD(*names) = text_copy_bytes(symbol, strlen(symbol) - 1);
    }
}
