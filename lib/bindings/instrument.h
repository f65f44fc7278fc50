/* What code that was compiled with -finstrument-functions calls. */
#pragma once

#include "support/stack.h"

/* NOLINTBEGIN(bugprone-reserved-identifier) */
EXPORTED void __cyg_profile_func_enter(void *function, void *site);
EXPORTED void __cyg_profile_func_exit(void *function, void *site);
/* NOLINTEND(bugprone-reserved-identifier) */

/* The same two, for a wrapper library to jump to. */
EXPORTED void perigee_core_function_enter(void *function, void *site);
EXPORTED void perigee_core_function_exit(void *function, void *site);

/* The thread is about to go on with this stack pointer, by longjmp or in a catch. */
EXPORTED void perigee_functions_unwind(uintptr_t stack);

/* The general path of the hooks, which is where a static copy passes them on: see struct hook. */
EXPORTED void perigee_functions_enter(uintptr_t function, uintptr_t site, uintptr_t stack,
                                      uintptr_t from);
EXPORTED void perigee_functions_leave(uintptr_t function, uintptr_t site, uintptr_t stack,
                                      uintptr_t from);
