/* Runs a function when a C++ exception passes through another. A cleanup attribute would do the
 * same, but load libgcc_s into every process; so the hook is the frame's personality routine. */
#pragma once

#include <unwind.h>

#define DEFINE_EXCEPTION_HOOK(function)                                                \
    __attribute__((used))                                                              \
    _Unwind_Reason_Code personality_of_##function(int version, _Unwind_Action actions) \
    {                                                                                  \
        (void)version;                                                                 \
        if (actions & _UA_CLEANUP_PHASE)                                               \
            function();                                                                \
        return _URC_CONTINUE_UNWIND;                                                   \
    }

/* In a function that is never inlined. 0x1b says that the address is a 4-byte distance. */
#ifdef __GCC_HAVE_DWARF2_CFI_ASM
#define ON_EXCEPTION(function) __asm__(".cfi_personality 0x1b, personality_of_" #function)
#else
#define ON_EXCEPTION(function)
#endif
