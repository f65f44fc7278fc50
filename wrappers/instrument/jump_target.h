/* Where a longjmp will land. */
#pragma once

#include "support/stack.h"

#include <setjmp.h>

/* glibc's ways to jump. */
#define JUMPS(X) X(longjmp) X(_longjmp) X(siglongjmp) X(__longjmp_chk)

/* glibc keeps the stack pointer in a jmp_buf, combined with a secret of the process by xor. */
static uintptr_t disguised_stack(const struct __jmp_buf_tag *target)
{
#ifdef __x86_64__
    uintptr_t rotated = (uintptr_t)target->__jmpbuf[6];
    return rotated >> 17 | rotated << 47;
#else
    return target->__jmpbuf[13];
#endif
}

static NEVER_INLINE uintptr_t stack_here(void)
{
    __asm__ volatile("");
    return CALLERS_STACK();
}

/* A jmp_buf whose stack pointer is known undoes the disguise. */
static NEVER_INLINE uintptr_t stack_of(const struct __jmp_buf_tag *target)
{
    jmp_buf here;
    _setjmp(here);
    return disguised_stack(target) ^ disguised_stack(here) ^ stack_here();
}
