#include "spin.h"

#ifndef NAME
#define NAME plugin_work
#endif

void neighbour(void)
{
}

static __attribute__((noinline)) void concealed(double seconds)
{
    SPIN(seconds);
}

void NAME(double seconds, double concealed_seconds)
{
    SPIN(seconds);
    concealed(concealed_seconds);
}
