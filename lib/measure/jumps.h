/* Ends the calls that a longjmp leaves. Like core.h, it is private. Safe in a signal handler. */
#pragma once

#include "support/compiler.h"

/* Whether the calling thread is in an MPI call, a call on a file, or an instrumented function. */
EXPORTED bool perigee_core_has_calls_to_leave(void);
/* The thread is about to go on with this stack pointer. */
EXPORTED void perigee_core_jump(uintptr_t stack);
