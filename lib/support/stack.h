/* Stack pointers and return addresses, the same with either processor and either compiler. */
#pragma once

#include "support/compiler.h"

/* The stack pointer of the calling function, before its call of this one. */
#if defined(__aarch64__) && defined(__clang__)
/* Here the other builtin gives the frame pointer. */
#define CALLERS_STACK() ((uintptr_t)__builtin_sponentry())
#else
#define CALLERS_STACK() ((uintptr_t)__builtin_dwarf_cfa())
#endif

/* On AArch64, -mbranch-protection signs a return address before it goes on the stack. */
ALWAYS_INLINE uintptr_t without_signature(uintptr_t address)
{
#ifdef __aarch64__
    /* XPACLRI, which does nothing on a processor without pointer authentication. */
    register uintptr_t link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link));
    return link;
#else
    return address;
#endif
}
