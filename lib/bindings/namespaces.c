/* The kernel lets a process enter some namespaces only if it has a single thread. Where it refuses,
 * the helper leaves for a second try. */
#include "measure/helper.h"
#include "measure/process.h"
#include "measure/thread.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

static int call_alone_if_needed(long number, int first, int second)
{
    long result = syscall(number, first, second);
    if (result == 0 || (errno != EINVAL && errno != EUSERS) || is_in_setup() ||
        !process_is_recording())
        return (int)result;
    struct setup setup;
    setup_begin(&setup, thread_if_attached());
    if (helper_stop()) {
        result = syscall(number, first, second);
        setup.saved_errno = errno;
        helper_start();
    }
    setup_end(&setup);
    return (int)result;
}

/* Weak, for a program that defines these itself and links the static library. */
EXPORTED __attribute__((weak)) int perigee_unshare(int flags);
int perigee_unshare(int flags)
{
    return call_alone_if_needed(SYS_unshare, flags, 0);
}

EXPORTED __attribute__((weak)) int perigee_setns(int descriptor, int kinds);
int perigee_setns(int descriptor, int kinds)
{
    return call_alone_if_needed(SYS_setns, descriptor, kinds);
}

/* A symbol of the base version stands in for glibc's, whichever version that has. */
__asm__(".symver perigee_unshare, unshare@@\n"
        ".symver perigee_setns, setns@@");
