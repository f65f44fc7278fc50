/* Preloaded, this stands in for a file system that refuses hard links with the error REFUSAL. With
 * PLAIN_RENAME, it cannot rename without replacing either. */
#include <errno.h>

#ifndef REFUSAL
#define REFUSAL EPERM
#endif

int link(const char *from, const char *to)
{
    (void)from, (void)to;
    errno = REFUSAL;
    return -1;
}

#ifdef PLAIN_RENAME
int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
    (void)from_folder, (void)from, (void)to_folder, (void)to, (void)flags;
    errno = EINVAL;
    return -1;
}
#endif
