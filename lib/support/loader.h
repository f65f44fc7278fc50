/* Loading a library late, so that a program carries it only when it is needed. */
#pragma once

#include "support/error.h"

struct wanted_symbol {
    const char *name;
    void *pointer; /* the address of a function pointer to fill in */
};

/* Loads a library privately and for good, and finds all the symbols in it. */
bool library_load(const char *file, const struct wanted_symbol *symbols, size_t count,
                  struct error *error);
/* The same, in a namespace of its own, where it shares no other library with the process. */
bool library_load_apart(const char *file, const struct wanted_symbol *symbols, size_t count,
                        struct error *error);

/* Destructors have begun to run. From now on a library gets a namespace of its own, with its own
 * libc: dlopen would build on libraries that are finalised, and initialise them a second time. */
void loader_note_exit(void);

/* The definition that the program would bind to, or NULL. */
void *symbol_in_program(const char *name);
/* The definition in the loaded module that holds `address`, or in what that module needs. */
void *symbol_beside(const void *address, const char *name);
/* Keeps the module that holds `address` loaded, whatever dlclose follows. */
void module_pin(const void *address);
