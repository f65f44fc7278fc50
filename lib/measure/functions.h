/* The instrumented functions of the process: from an address to its region, through the filters. */
#pragma once

#include "measure/thread.h"

/* In place of a region, for a function that a filter excludes. No node has this key. */
#define FUNCTION_EXCLUDED UINT32_MAX

struct function {
    uint32_t region; /* REGION_NONE once its library has been unloaded */
    struct home *home;
};

extern struct map functions_by_address __attribute__((visibility("hidden")));

/* REGION_NONE if the function is new. */
ALWAYS_INLINE uint32_t function_region(uintptr_t address)
{
    const struct function *function = map_find(&functions_by_address, address, 0);
    return LIKELY(function) ? LOAD(function->region) : REGION_NONE;
}

/* The same for a new one; REGION_OTHER past the memory limit. */
uint32_t function_learn(struct thread_state *thread, uintptr_t address);
