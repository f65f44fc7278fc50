/* No exit hook is called for what longjmp leaves. The linker's --wrap sends each jump here. */
#include "bindings/instrument.h"

#include <setjmp.h>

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

#define WRAP(name)                                          \
    _Noreturn void __real_##name(jmp_buf, int);             \
    _Noreturn void __wrap_##name(jmp_buf target, int value) \
    {                                                       \
        perigee_functions_unwind(stack_of(target));         \
        __real_##name(target, value);                       \
    }

WRAP(longjmp)
WRAP(_longjmp)
WRAP(siglongjmp)
WRAP(__longjmp_chk)
