/* The executable and shared libraries of this process, as the loader has them in memory. */
#pragma once

#include "support/text.h"

#include <link.h>
#include <sys/stat.h>

struct module {
    const char *path; /* as the loader knows it; empty for the executable */
    uintptr_t bias;   /* added to the addresses in the file */
    const ElfW(Phdr) * segments;
    size_t segment_count;
};

/* Visits modules in load order, the executable first. None can be unloaded meanwhile, and
 * `function` must not load one. */
void modules_visit(void (*function)(const struct module *, void *), void *context);

struct extent {
    uintptr_t start, end;
};

/* These four do not allocate. Code that is in no module has an extent of its own. */
struct extent module_extent(const void *address);
bool module_of_executable(struct module *module);
bool module_at(uintptr_t address, struct module *module);
/* The next ELF note with this owner and type after `previous` (NULL for the first), or NULL. */
const char *module_note(const struct module *module, const char *owner, uint32_t type,
                        const char *previous, size_t *size);

/* Of the dynamic loader. It calls nothing, and so is safe while a sanitizer is starting. */
struct extent loader_extent(void);

/* The first entry of the dynamic section with this tag after `previous` (NULL for the first), or
 * NULL; and the table that the first such entry points at, or NULL. */
const ElfW(Dyn) *
    module_entry(const struct module *module, int64_t tag, const ElfW(Dyn) * previous);
void *module_table(const struct module *module, int64_t tag);

/* The GNU build id in hexadecimal, or NULL. */
char *module_build_id(const struct module *module);
/* What stands in for a build id in a file that has none. */
char *file_identity(const struct stat *status);
/* The absolute path of the file, with no symbolic link; NULL if it has none. */
char *module_file(const struct module *module);
/* The same of the file that is mapped at an address. False if there is none, or if it does not fit.
 * Safe in a signal handler, but for errno. */
bool mapped_file_at(uintptr_t address, char *path, size_t size);

/* Whether the base name of some loaded library matches a shell pattern. */
bool library_is_loaded(const char *pattern);
bool executable_is_static(void);
