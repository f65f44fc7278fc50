/* Clang calls no exit hook while an exception unwinds. The linker's --wrap sends each catch here.
 */
#include "bindings/instrument.h"

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__real___cxa_begin_catch(void *exception);

void *__wrap___cxa_begin_catch(void *exception)
{
    perigee_functions_unwind(CALLERS_STACK());
    return __real___cxa_begin_catch(exception);
}
/* NOLINTEND(bugprone-reserved-identifier) */
