/* A signal handler or a callback may leave a measured call by longjmp. The wrapper libraries see
 * each jump, so that the call ends there and is not charged with the time that follows. */
#include "measure/jumps.h"
#include "instrument/jump_target.h"

#include <dlfcn.h>

typedef void jump_t(jmp_buf target, int value);

/* A symbol of the base version is exported whatever a library's version script says. */
#define X(name)                                                           \
    static jump_t *next_##name;                                           \
    EXPORTED void relay_##name(jmp_buf target, int value)                 \
    {                                                                     \
        if (perigee_core_has_calls_to_leave())                            \
            perigee_core_jump(stack_of(target));                          \
        jump_t *next = LOAD(next_##name);                                 \
        (next ? next : (jump_t *)dlsym(RTLD_NEXT, #name))(target, value); \
    }                                                                     \
    __asm__(".symver relay_" #name ", " #name "@@");
JUMPS(X)
#undef X

/* Found early, so that no signal handler has to enter the loader. */
__attribute__((constructor)) static void find_next_jumps(void)
{
#define X(name) STORE(next_##name, (jump_t *)dlsym(RTLD_NEXT, #name));
    JUMPS(X)
#undef X
}
