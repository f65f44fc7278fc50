/* A preloaded library comes before libc, but the libraries that it needs come after. So each
 * wrapper library has the hooks too, or libc's empty ones would be called. */
#include "bindings/instrument.h"

EXPORTED void relay_enter(void *function, void *site)
{
    perigee_core_function_enter(function, site);
}

EXPORTED void relay_exit(void *function, void *site)
{
    perigee_core_function_exit(function, site);
}

/* A symbol of the base version is exported whatever a library's version script says. */
__asm__(".symver relay_enter, __cyg_profile_func_enter@@\n"
        ".symver relay_exit, __cyg_profile_func_exit@@");
