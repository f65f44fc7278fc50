/* A replacement allocator that is itself timed, so that it calls Perigee while Perigee starts. */
#include <perigee.h>

#include <stddef.h>

void *glibc_malloc(size_t size) __asm__("__libc_malloc");

void *malloc(size_t size)
{
    PERIGEE_SCOPE("malloc");
    return glibc_malloc(size);
}
