#include "system/binary.h"

#include "support/error.h"

#ifdef HAVE_LIBDW

#include "metadata/secrets.h"
#include "metadata/stamp.h"
#include "support/files.h"
#include "support/index.h"
#include "support/modules.h"
#include "support/system.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>
#ifdef DEMANGLE_HEADER
#include DEMANGLE_HEADER
#endif

struct function_symbol {
    GElf_Addr start, size;
    const char *name;
    bool is_local;
};

struct binary {
    Dwfl *session;
    Dwfl_Module *module;
    GElf_Addr bias;
    ARRAY(struct function_symbol) symbols; /* by address, once they are needed */
    bool has_read_symbols;
};

static char *identity_of(const struct binary *binary, const struct stat *status)
{
    const unsigned char *bits;
    GElf_Addr ignored;
    int length = dwfl_module_build_id(binary->module, &bits, &ignored);
    return length > 0 ? text_hex(bits, (size_t)length) : file_identity(status);
}

struct binary *binary_open(const char *path, const char *identity)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    struct stat status;
    if (path[0] != '/' || stat(path, &status) || !S_ISREG(status.st_mode))
        return NULL;
    /* With this, libdw would send build ids to a server. */
    unsetenv("DEBUGINFOD_URLS");

    struct binary *binary = allocate(1, sizeof *binary);
    binary->session = dwfl_begin(&callbacks);
    if (binary->session) {
        binary->module = dwfl_report_elf(binary->session, base_name(path), path, -1, 0, true);
        dwfl_report_end(binary->session, NULL, NULL);
    }
    if (binary->module && dwfl_module_getelf(binary->module, &binary->bias)) {
        AUTO_FREE char *found = identity_of(binary, &status);
        if (!identity || text_equal(found, identity))
            return binary;
    }
    binary_close(binary);
    return NULL;
}

void binary_close(struct binary *binary)
{
    if (binary) {
        dwfl_end(binary->session);
        ARRAY_FREE(binary->symbols);
    }
    free(binary);
}

/* ---- Call sites ---- */

static char *readable_name(const char *symbol)
{
    /* The compiler's copies and parts of a function are called "f.constprop.0" and the like. */
    AUTO_FREE char *whole = text_copy_bytes(symbol, 1 + strcspn(symbol + 1, ".@"));
#ifdef DEMANGLE_HEADER
    char *demangled = cplus_demangle_v3(whole, DMGL_ANSI);
    if (demangled)
        return demangled;
#else
    static bool has_said;
    if (text_starts_with(whole, "_Z") && !has_said) {
        has_said = true;
        say("C++ names stay mangled: this Perigee was built without libiberty (Debian: "
            "libiberty-dev)");
    }
#endif
    return text_copy(whole);
}

/* Of several names for one function, the plainest comes last: "malloc" after "__libc_malloc". */
static int compare_symbols(const void *left, const void *right)
{
    const struct function_symbol *a = left, *b = right;
    int order = ORDER_OF(a->start, b->start);
    order = order ? order : ORDER_OF(b->is_local, a->is_local);
    order = order ? order : ORDER_OF(strspn(b->name, "_"), strspn(a->name, "_"));
    order = order ? order : ORDER_OF(strcspn(b->name, "@"), strcspn(a->name, "@"));
    return order ? order : strcmp(b->name, a->name);
}

/* libdw would go through all of them for each address. */
static void read_symbols(struct binary *binary)
{
    binary->has_read_symbols = true;
    for (int i = 1, count = dwfl_module_getsymtab(binary->module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(binary->module, i, &symbol, &start, &section, NULL, NULL);
        if (name && *name && symbol.st_size && section != SHN_UNDEF &&
            GELF_ST_TYPE(symbol.st_info) != STT_TLS)
            *ARRAY_ADD(binary->symbols) = (struct function_symbol){
                start, symbol.st_size, name, GELF_ST_BIND(symbol.st_info) == STB_LOCAL};
    }
    ARRAY_SORT(binary->symbols, compare_symbols);
}

/* NULL unless a symbol covers the address: in a stripped file, the nearest is often another's. */
static char *symbol_at(struct binary *binary, GElf_Addr address)
{
    if (!binary->has_read_symbols)
        read_symbols(binary);
    size_t low = 0, high = binary->symbols.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (binary->symbols.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct function_symbol *symbol = low ? &binary->symbols.items[low - 1] : NULL;
    return symbol && address - symbol->start < symbol->size ? readable_name(symbol->name) : NULL;
}

static const char *attribute_text(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

/* Clang writes no table from addresses to units, so then they are searched. */
static Dwarf_Die *unit_at(const struct binary *binary, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(binary->module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(binary->module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            return unit;
    return NULL;
}

/* Unlike the symbol table, this knows of a function that was inlined. */
static char *innermost_function(Dwarf_Die *unit, Dwarf_Addr address, bool *is_inlined)
{
    AUTO_FREE Dwarf_Die *scopes = NULL;
    int count = dwarf_getscopes(unit, address, &scopes);
    for (int i = 0; i < count; i++) {
        int tag = dwarf_tag(&scopes[i]);
        if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
            continue;
        *is_inlined = tag == DW_TAG_inlined_subroutine;
        const char *mangled = attribute_text(&scopes[i], DW_AT_linkage_name);
        const char *name = attribute_text(&scopes[i], DW_AT_name);
        if (mangled && text_starts_with(mangled, "_Z"))
            return readable_name(mangled);
        return name ? text_copy(name) : NULL;
    }
    return NULL;
}

static char *source_path(Dwarf_Die *unit, const char *file)
{
    const char *directory = attribute_text(unit, DW_AT_comp_dir);
    return directory ? absolute_path(directory, file) : text_copy(file);
}

struct source_place binary_locate(struct binary *binary, uint64_t address)
{
    struct source_place place = {0};
    Dwarf_Addr call = address - 1 + binary->bias, bias;
    Dwarf_Die *unit = unit_at(binary, call, &bias);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, call - bias) : NULL;
    const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int line;
    if (file && dwarf_lineno(row, &line) == 0 && line > 0)
        place = (struct source_place){.file = source_path(unit, file), .line = line};
    bool is_inlined = false;
    place.function = unit ? innermost_function(unit, call - bias, &is_inlined) : NULL;
    if (!place.function)
        place.function = symbol_at(binary, call);
    else if (is_inlined)
        place.host = symbol_at(binary, call);
    return place;
}

/* ---- The build ---- */

static const char *language_of(const char *producer, int code)
{
    if (code == DW_LANG_Mips_Assembler)
        return NULL;
    if (code == DW_LANG_C_plus_plus || code == DW_LANG_C_plus_plus_03 ||
        code == DW_LANG_C_plus_plus_11 || code == DW_LANG_C_plus_plus_14)
        return "C++";
    if (code == DW_LANG_C || code == DW_LANG_C89 || code == DW_LANG_C99 || code == DW_LANG_C11)
        return "C";
    return strstr(producer, "Fortran") || strstr(producer, "flang") ? "Fortran" : NULL;
}

/* "GNU C17 12.2.0 -mtune=generic -O2", "Debian clang version 14.0.6". */
static void add_compiler(const char *producer, size_t index, terms_t *terms)
{
    const char *flags = strstr(producer, " -");
    AUTO_FREE char *title =
        text_copy_bytes(producer, flags ? (size_t)(flags - producer) : strlen(producer));
    char *version = title;
    while ((version = strchr(version, ' ')) && !(version[1] >= '0' && version[1] <= '9'))
        version++;
    if (version)
        *version++ = '\0';
    if (text_ends_with(title, " version"))
        title[strlen(title) - strlen(" version")] = '\0';
    AUTO_FREE char *masked = flags ? mask_text(flags + 1) : NULL;
    terms_add_item(terms, "build.compiler[].name", index, title);
    terms_add_item(terms, "build.compiler[].version", index, version);
    terms_add_item(terms, "build.compiler[].flags", index, masked);
}

void binary_describe(struct binary *binary, int64_t deadline_ns, terms_t *terms)
{
    struct index producers = {0}, files = {0};
    strings_t languages = {0};
    Dwarf_Addr bias;
    for (Dwarf_Die *unit = NULL; clock_ns(CLOCK_MONOTONIC) < deadline_ns &&
                                 (unit = dwfl_module_nextcu(binary->module, unit, &bias));) {
        const char *producer = attribute_text(unit, DW_AT_producer), *name = dwarf_diename(unit);
        const char *language = producer ? language_of(producer, dwarf_srclang(unit)) : NULL;
        if (!language)
            continue;
        strings_add_once(&languages, language);
        size_t count = producers.keys.count;
        if (index_add_text(&producers, producer) == count)
            add_compiler(producer, count, terms);
        AUTO_FREE char *path = name && *name != '<' ? source_path(unit, name) : NULL;
        count = files.keys.count;
        if (path && count < MOST_SOURCE_FILES && index_add_text(&files, path) == count)
            terms_add_item(terms, "build.file[]", count, path);
    }
    strings_sort(&languages);
    terms_take(terms, "application.languages", strings_join(&languages, ", "));
    strings_free(&languages);
    index_free(&producers);
    index_free(&files);
}

#else

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct binary *binary_open(const char *path, const char *identity)
{
    static bool has_said;
    if (identity && !has_said) {
        has_said = true;
        say("functions and call sites have no names: this Perigee was built without libdw (Debian: "
            "libdw-dev)");
    }
    return NULL;
}

void binary_close(struct binary *binary)
{
}

struct source_place binary_locate(struct binary *binary, uint64_t address)
{
    return (struct source_place){0};
}

void binary_describe(struct binary *binary, int64_t deadline_ns, terms_t *terms)
{
}

#endif
