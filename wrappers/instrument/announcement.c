/* Older releases of PerfStubs print a line whenever they find a tool, before they call it. The
 * program's output must be that of a bare run, where they find none. */
#include "support/compiler.h"

#include <dlfcn.h>
#include <string.h>

typedef int puts_t(const char *line);

static puts_t *next_puts;

/* Their printf has no conversion, so compilers make it this. */
EXPORTED int relay_puts(const char *line)
{
    if (UNLIKELY(strcmp(line, "Found ps_tool_initialize(), registering tool") == 0))
        return 0;
    puts_t *next = LOAD(next_puts);
    return (next ? next : (puts_t *)dlsym(RTLD_NEXT, "puts"))(line);
}

/* A symbol of the base version is exported whatever a library's version script says. */
__asm__(".symver relay_puts, puts@@");

__attribute__((constructor)) static void find_next_puts(void)
{
    STORE(next_puts, (puts_t *)dlsym(RTLD_NEXT, "puts"));
}
