#include "bindings/forward.h"

#include "measure/process.h"
#include "support/loader.h"

#include <errno.h>

void *forward_target(const char *name, void **cache)
{
    void *target = LOAD(*cache);
    if (target || !process_other_recorder())
        return target;
    int saved_errno = errno;
    target = symbol_beside(process_other_recorder(), name);
    STORE(*cache, target);
    errno = saved_errno;
    return target;
}
