/* No exit hook is called for what longjmp leaves. The linker's --wrap sends each jump here. */
#include "bindings/instrument.h"
#include "instrument/jump_target.h"

#define X(name)                                             \
    _Noreturn void __real_##name(jmp_buf, int);             \
    _Noreturn void __wrap_##name(jmp_buf target, int value) \
    {                                                       \
        perigee_functions_unwind(stack_of(target));         \
        __real_##name(target, value);                       \
    }
JUMPS(X)
