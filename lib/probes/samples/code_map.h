/* Which module holds an address, answered without the loader's lock. */
#pragma once

#include "support/modules.h"

struct code_object {
    struct module module; /* it has no segments if its header is not in memory */
    uintptr_t start, end;
    const uint8_t *frame_index; /* its .eh_frame_hdr, or NULL */
};

/* Before glibc 2.35, a module is known only once this has seen it. Set-up work. */
void code_map_refresh(void);
/* These two are safe in a signal handler, but may change errno. */
bool code_map_find(uintptr_t address, struct code_object *object);
/* Whether the word at `address` can be read. The kernel tries it, so nothing faults. */
bool word_is_readable(uintptr_t address);
