/* LLVM's and Intel's runtime, which report to a tool through OMPT. */
#pragma once

#include "support/compiler.h"

/* The code that names this thread's next region, where the runtime would not know it. */
extern THREAD_LOCAL uintptr_t announced_code;
