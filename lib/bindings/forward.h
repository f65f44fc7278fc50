/* One recorder in a process. If Perigee is linked statically and also preloaded, the static copy
 * records nothing, and passes each public call on to the shared one. */
#pragma once

#include "support/compiler.h"

/* The shared copy's function of this name, remembered in `cache`; NULL if there is no such copy. */
void *forward_target(const char *name, void **cache);

/* For a call that found no thread to record on. `otherwise` is its value if there is no target. */
#define FORWARD(function, otherwise, ...)                                 \
    __extension__({                                                       \
        static void *cache;                                               \
        __typeof__(function) *target = forward_target(#function, &cache); \
        target ? target(__VA_ARGS__) : (otherwise);                       \
    })
